"""The messages of the runner protocol, to and from model values. See schemas/runner.schema.json."""

import binascii
import json
from typing import Any

from ..model import jsontext, urls
from ..model.case import Case
from ..model.names import camel, fold
from ..model.observation import MethodCall, Observation, Problem, Raised, Request, Surface
from ..model.values import ABSENT, NATIVES, native, written
from .replies import mock_script

VERSION = 1

_SPECIAL = NATIVES | {"$object", "$number"}
_loads = json.JSONDecoder(parse_constant=lambda word: {"$number": word}).decode


def _encode(value: Any) -> Any:
    if isinstance(value, dict):
        members = {key: _encode(item) for key, item in value.items()}
        return {"$object": members} if len(value) == 1 and value.keys() <= _SPECIAL else members
    return [_encode(item) for item in value] if isinstance(value, list) else written(value)


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1:
        ((word, operand),) = value.items()
        if word in NATIVES:
            return native(word, operand)
        if word == "$number":
            # NaN and the infinities stay in this form, which is how a contract expects them.
            return value if operand in ("NaN", "Infinity", "-Infinity") else jsontext.loads(operand)
        if word == "$object":
            value = operand
    return {key: _decode(item) for key, item in value.items()}


def _camel(value: Any, opaque: frozenset[str]) -> Any:
    if isinstance(value, list):
        return [_camel(item, opaque) for item in value]
    if not isinstance(value, dict):
        return value
    # Renaming must not merge two keys, as it would `a_b` and `aB`.
    return {
        key if camel(key) in value else camel(key): item if fold(key) in opaque else _camel(item, opaque)
        for key, item in value.items()
    }


def run_message(number: int, case: Case, *, camel_input: bool, mocked: bool) -> bytes:
    values: dict[str, Any] = {"config": case.config, "args": case.args}
    if case.input is not None:
        values["input"] = _camel(case.input, case.scope.opaque) if camel_input else case.input
    message: dict[str, Any] = {"type": "run", "id": number, "call": case.call}
    if case.clock_ms:
        message["clock_ms"] = case.clock_ms
    if case.surface:
        message["surface"] = True
    if case.drain:
        message["drain"] = True
    if any(reply.chunks for reply in case.replies):
        message["paced"] = True
    if mocked:
        message["mock"] = mock_script(case)
    try:
        text = jsontext.dumps(message | values)
    except TypeError:
        text = '"$'
    if '"$' in text:  # Few cases hold a native value or a look-alike, so only those are walked.
        text = jsontext.dumps(message | _encode(values))
    return text.encode() + b"\n"


def parse(line: bytearray) -> dict[str, Any]:
    """Raises ValueError for anything but a JSON object."""
    text = line.decode()
    try:
        message = _loads(text)
    except json.JSONDecodeError:
        message = None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(message, dict):
        raise ValueError("a line must be one JSON object")
    if jsontext.too_deep(text, message.get("result")):
        raise ValueError("its result is nested too deeply")
    if '"$' in text:
        if "result" in message:
            message["result"] = _decode(message["result"])
        if isinstance(message.get("error"), dict) and "fields" in message["error"]:
            message["error"]["fields"] = _decode(message["error"]["fields"])
    return message


def observation(message: dict[str, Any], output: str) -> Observation:
    error, problem = message.get("error"), message.get("problem")
    return Observation(
        requests=[_request(each) for each in message.get("mocked", ())],
        waits_ms=message.get("waits_ms"),
        result=message.get("result", ABSENT if error or problem else None),
        error=error and _raised(error),
        problem=problem and Problem(problem["kind"], problem["message"]),
        output=output,
        surface=_surface(message["surface"]) if "surface" in message else None,
    )


def _surface(surface: dict[str, Any]) -> Surface:
    return Surface(
        surface.get("client"), surface["methods"], [MethodCall(**each) for each in surface["calls"]]
    )


def _request(request: dict[str, Any]) -> Request:
    origin, target = urls.split_url(request["url"])
    body = binascii.a2b_base64(request["body"])
    return Request(request["method"], origin, target, request["headers"], body, request["library"])


def _raised(error: dict[str, Any]) -> Raised:
    return Raised(
        types=error["types"],
        message=error["message"],
        fields=error.get("fields", {}),
        own=error.get("own", False),
        refused=error.get("refused", False),
        where=error.get("where", ""),
    )


def check(message: dict[str, Any]) -> None:
    """Holds a third party's runner to the schema, so that its author hears what is wrong."""
    from ..model.schema import Invalid, validate

    try:
        # These two may already hold decoded native values, and the schema takes any value there.
        plain = message | ({"result": None} if "result" in message else {})
        if isinstance(message.get("error"), dict) and isinstance(message["error"].get("fields"), dict):
            plain["error"] = message["error"] | {"fields": {}}
        validate(plain, "runner", "fromRunner")
    except Invalid as invalid:
        raise ValueError(invalid.cause.rstrip(".")) from None
