"""The OTLP/JSON encoding of attributes and of an export request."""

import re
from collections.abc import Mapping
from typing import Any

from . import _arguments as check
from ._call import Call, Settled, reply_object
from ._json import canonical

_SCOPE = {"name": "caveman-cloud", "version": "1.0.0"}
_INT64 = range(-(2**63), 2**63)
_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,9}")
_INDEX_LIMIT = 2**32 - 1


def export_call(
    service_name: str, agent: str, spans: list[dict[str, Any]]
) -> Call[dict[str, Any]] | Settled[dict[str, Any]]:
    if not spans:
        return Settled({"ok": True, "spans_accepted": 0, "spans_total": 0})
    resource = {"attributes": key_values({"service.name": service_name, "cave.agent": agent})}
    body = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": _SCOPE, "spans": spans}]}]}
    return Call("POST", "/v1/traces", reply_object, body, auth="api-key")


def key_values(attributes: Mapping[str, object], doubles: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """Encode plain JSON data. Nulls are left out, and keys in `doubles` are doubles even when whole."""
    return [
        {"key": key, "value": {"doubleValue": value} if key in doubles else _any_value(value)}
        for key, value in sorted(attributes.items(), key=lambda entry: _rank(entry[0]))
        if value is not None
    ]


def _any_value(value: object) -> dict[str, Any]:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int() | float():
            return _number_value(value)
    return {"stringValue": _json_text(value)}


def _json_text(value: object) -> str:
    """The gateway reads no list or object. Numbers and the order of keys are JavaScript's."""
    if isinstance(value, list):
        return f"[{','.join(map(_json_text, value))}]"
    if isinstance(value, dict):
        members = (f"{canonical(key)}:{_json_text(value[key])}" for key in sorted(value, key=_rank))
        return f"{{{','.join(members)}}}"
    return canonical(value) if not isinstance(value, int) or isinstance(value, bool) else str(int(value))


def _number_value(value: float) -> dict[str, Any]:
    whole = check.as_integer(value)
    if whole is not None and whole in _INT64:
        return {"intValue": str(whole)}
    if isinstance(value, int):
        raise check.refusal("An integer in attributes", "within 64 bits", value)
    return {"doubleValue": value}


def _rank(key: str) -> int:
    """A JavaScript object lists keys such as "7" first, in numeric order. Both SDKs send that order."""
    return min(int(key), _INDEX_LIMIT) if _ARRAY_INDEX.fullmatch(key) else _INDEX_LIMIT
