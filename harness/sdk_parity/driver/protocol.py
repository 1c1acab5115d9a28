"""The messages of the runner protocol, to and from model values. See schemas/runner.schema.json."""

import binascii
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from ..model import limits, urls
from ..model.case import Case
from ..model.dump import Dump
from ..model.observation import MethodCall, Origin, Outcome, Raised, Request, Sent, Surface
from ..model.values import ABSENT
from . import values
from .calls import Call, Get, Handled, Invoke
from .messages import Ending, Error, Message, Methods, RequestNote
from .replies import mock_script, stalls
from .spelling import Choices

VERSION = 2
UPGRADE = (
    'To upgrade it, follow the steps in "calls" of each "run", answer with "outcomes" and "requests", '
    'and end at "exit". See "From protocol 1" in docs/runner-protocol.md.'
)

_loads = json.JSONDecoder(parse_constant=lambda word: {"$number": word}).decode
_SENT = {None: Sent.IN_THE_CALL, "late": Sent.LATE, "exit": Sent.AT_EXIT}


def outline(number: int, case: Case, calls: Sequence[Call], *, mocked: bool) -> str:
    """A `run` message for SDKs to share: no last brace, and `%s` for each name's spellings."""
    texts = ",".join(map(_call, calls))
    return f'{_text(_world(number, case, mocked=mocked))[:-1]},"calls":[{texts}]'


def run_message(outline: str, choices: Sequence[Choices], *, last: bool) -> bytes:
    spellings = tuple(text for each in choices for text in _spellings(each))
    return (outline % spellings + (',"last":true}\n' if last else "}\n")).encode()


@lru_cache(maxsize=65536)
def _spellings(choices: Choices) -> list[str]:
    return [json.dumps(each) for each in choices]


def _text(value: object) -> str:
    return values.encode(value).replace("%", "%%")


def _world(number: int, case: Case, *, mocked: bool) -> dict[str, object]:
    message: dict[str, object] = {"type": "run", "id": number, "config": case.config}
    message["now_ms"], message["seed"] = case.now_ms, case.seed
    if case.env:
        message["env"] = dict(case.env)
    if case.draw is not None:
        message["draw"] = case.draw
    if case.surface:
        message["surface"] = True
    if stalls(case):
        message["stalls"] = True
    if any(reply.chunks for reply in case.replies):
        message["paced"] = True
    if mocked:
        message["mock"] = mock_script(case)
    return message


def _call(call: Call) -> str:
    if isinstance(call, Handled):
        text = _text({"handler": call.handler, "args": call.args, "input": call.input})[:-1]
    else:
        steps = ",".join(['{"get":%s}' if isinstance(step, Get) else _invoke(step) for step in call.steps])
        text = f'{{"steps":[{steps}]'
    return text + (',"drain":true}' if call.drain else "}")


def _invoke(step: Invoke) -> str:
    keywords = {} if step.keywords is None else {"keywords": step.keywords}
    return _text({"call": {"args": step.args, **keywords}})


def silent_message(port: int, ms: float | None) -> bytes:
    return json.dumps({"type": "silent", "port": port} | ({} if ms is None else {"ms": ms})).encode() + b"\n"


def parse(line: bytearray) -> Message:
    """Raises ValueError for anything but a JSON object."""
    try:
        message = _loads(line.decode())
    except json.JSONDecodeError:
        message = None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(message, dict):
        raise ValueError("a line must be one JSON object")
    return cast(Message, message)


def check(message: Message) -> None:
    """Holds a third party's runner to the schema, so that its author hears what is wrong."""
    from ..model.schema import Invalid, validate

    try:
        validate(message, "runner", "fromRunner")
    except Invalid as invalid:
        raise ValueError(invalid.cause.rstrip(".")) from None


def is_plain(line: bytearray) -> bool:
    """Its results are their own dumps, so they need not be walked."""
    return (
        b'"$' not in line and b"\\u0024" not in line and line.count(b"[") + line.count(b"{") <= limits.NESTING
    )


def outcome(ending: Ending, call: Call, *, plain: bool) -> Outcome:
    error = _raised(ending["error"]) if "error" in ending else None
    result: Any = ending.get("result", ABSENT if error else None)
    if not plain:
        result = values.decode(result)
    return Outcome(result, error, ending.get("awaited", False), isinstance(call, Handled))


def _raised(error: Error) -> Raised:
    fields: dict[str, Dump] = values.members(error.get("fields", {}))
    origin = Origin(error["origin"])
    return Raised(
        error["types"], error.get("own", 0), origin, error["message"], fields, error.get("where", "")
    )


def surface(methods: Methods) -> Surface:
    return Surface(
        methods.get("client"), methods["methods"], [MethodCall(**each) for each in methods["calls"]]
    )


def mocked_request(note: RequestNote, reply: int | None) -> Request:
    request = note["mocked"]
    origin, target = urls.split_url(request["url"])
    body, library = binascii.a2b_base64(request["body"]), request["library"]
    at_ms, sent, verified = note.get("at_ms"), _SENT[note.get("sent")], _verified(note, origin)
    method, headers = request["method"], request["headers"]
    return Request(method, origin, target, headers, body, library, reply, at_ms, 0, sent, False, verified)


def noted(request: Request, note: RequestNote) -> Request:
    """A request that the server got, with what only the runner can tell of it."""
    return request._replace(
        at_ms=note.get("at_ms"),
        held_ms=note.get("held_ms", 0),
        sent=_SENT[note.get("sent")],
        verified=_verified(note, request.origin),
    )


def _verified(note: RequestNote, origin: str) -> bool | None:
    return note.get("verified") if origin.startswith("https:") else None
