"""Values as the runner protocol writes them: arguments on the way out, dumps on the way in."""

from typing import Any

from ..model import jsontext, limits
from ..model.dump import Awaitable, Dump, Instance, Response, Skipped
from ..model.values import NATIVES, native, written

_ARGUMENT_WORDS = NATIVES | {"$object", "$number"}
_WORDS = _ARGUMENT_WORDS | {"$skipped", "$response", "$awaitable", "$instance"}
_DUMPED_PARTS = ("exported", "value", "items")
_MEMBER_PARTS = ("attributes", "properties", "private", "entries")


def encode(value: object) -> str:
    """As JSON text."""
    try:
        text = jsontext.dumps(value)
    except TypeError:
        text = '"$'
    # Few cases hold a native value or a look-alike, so only those are walked.
    return jsontext.dumps(_escaped(value)) if '"$' in text else text


def _escaped(value: object) -> object:
    if isinstance(value, dict):
        members = {key: _escaped(item) for key, item in value.items()}
        return {"$object": members} if len(value) == 1 and value.keys() <= _ARGUMENT_WORDS else members
    return [_escaped(item) for item in value] if isinstance(value, list) else written(value)


def decode(value: Any, depth: int = 0) -> Dump:
    """Raises ValueError, KeyError or TypeError for what is no dump."""
    if depth > limits.NESTING:
        raise ValueError("its result is nested too deeply")
    if isinstance(value, list):
        return [decode(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value  # type: ignore[no-any-return]
    if len(value) == 1 and value.keys() <= _WORDS:
        ((word, operand),) = value.items()
        return _word(word, operand, depth)
    return members(value, depth)


def members(value: dict[str, Any], depth: int = 0) -> dict[str, Dump]:
    return {key: decode(item, depth + 1) for key, item in value.items()}


def _word(word: str, operand: Any, depth: int) -> Dump:
    match word:
        case "$instance":
            return _instance(operand, depth)
        case "$skipped":
            return Skipped(operand)
        case "$object":
            return members(operand, depth)
        case "$awaitable":
            return Awaitable(decode(operand, depth + 1))
        case "$response":
            body = native("$bytes", operand["body"]["$bytes"]) if "body" in operand else None
            return Response(operand["status"], body)
        case "$number":
            # NaN and the infinities stay in this form, which is how a contract expects them.
            return {word: operand} if operand in ("NaN", "Infinity", "-Infinity") else jsontext.loads(operand)
    return native(word, operand)  # type: ignore[no-any-return]


def _instance(parts: dict[str, Any], depth: int) -> Instance:
    name = parts.pop("class", "")
    for key, part in parts.items():
        if key in _MEMBER_PARTS:
            parts[key] = members(part, depth)
        elif key in _DUMPED_PARTS:
            parts[key] = decode(part, depth)
    return Instance(name, **parts)
