"""Strict JSON and YAML 1.2, read into the values that JavaScript would hold."""

import json
import re
from collections.abc import Mapping
from typing import Any

from .._arguments import MAX_SAFE_INTEGER
from ._errors import DescriptionError, ModelError
from ._values import is_number

MAX_DEPTH = 200
_MAX_DOUBLE = 1.7976931348623157e308
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_OBJECT = re.compile(r"[ \t\r\n]*\{")
_UP_TO_CONSTANT = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^"NI])*+')


class NotDataError(ValueError):
    """The message completes a sentence about the input, and quotes none of it."""


def parse_document(data: bytes | str, what: str, *, yaml: bool) -> Any:
    """`what` is a noun such as "model". Only a description may be YAML, so `yaml` also picks the error."""
    try:
        text = _text(data).removeprefix("\ufeff")
        if not text.strip(" \t\r\n"):
            raise NotDataError("is empty")
        is_json = not yaml or _JSON_OBJECT.match(text)
        return to_value(_parse_json(text)) if is_json else _parse_yaml(text)
    except NotDataError as error:
        raise (DescriptionError if yaml else ModelError)(f"The {what} {error}.") from None


def parse_reply(data: bytes | str, max_depth: int) -> Any:
    return to_value(_parse_json(_text(data)), max_depth, lone_surrogates=True)


def to_value(value: object, levels: int = MAX_DEPTH, lone_surrogates: bool = False) -> Any:
    """A copy in which a whole number is an `int` below 2^53, and a `float` from there up."""
    if isinstance(value, str):
        if not (value.isascii() or lone_surrogates) and _SURROGATE.search(value):
            raise NotDataError("holds text that is not well-formed Unicode")
        return value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, dict | list | tuple | Mapping):
        if levels == 0:
            raise NotDataError("is nested too deeply")
        if isinstance(value, list | tuple):
            return [to_value(item, levels - 1, lone_surrogates) for item in value]
        return {
            _key(key, lone_surrogates): to_value(item, levels - 1, lone_surrogates)
            for key, item in value.items()
        }
    if not is_number(value) or not abs(value) <= _MAX_DOUBLE:
        raise NotDataError("holds a value that JSON cannot represent")
    return int(value) if abs(value) <= MAX_SAFE_INTEGER and value % 1 == 0 else float(value)


def _key(key: object, lone_surrogates: bool) -> str:
    """YAML reads an unquoted `200` as a number."""
    name = to_value(key, 0, lone_surrogates)
    return name if isinstance(name, str) else json.dumps(name)


def _text(data: bytes | str) -> str:
    if isinstance(data, str):
        return data
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NotDataError(f"is not UTF-8 at line {line}") from None


def _parse_json(text: str) -> Any:
    def refuse_constant(name: str) -> None:
        before = _UP_TO_CONSTANT.match(text)
        raise json.JSONDecodeError(name, text, before.end() if before else 0)

    try:
        return json.loads(text, parse_int=float, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        offset = len(text) if error.msg.startswith("Unterminated string") else error.pos
        raise NotDataError(_json_fault(text, offset + ("trailing comma" in error.msg))) from None
    except RecursionError:
        raise NotDataError("is nested too deeply") from None


def _json_fault(text: str, offset: int) -> str:
    before, after = text[:offset].rstrip(), text[offset:].strip()
    line = text.count("\n", 0, offset) + 1
    last = before.count("\n") + 1
    if not after:
        return f"is cut off at line {last}"
    if before.endswith(",") and after[0] in "]}":
        return f"has a trailing comma at line {last}, which JSON does not allow"
    if after.startswith(("//", "/*", "#")):
        return f"has a comment at line {line}, which JSON does not allow"
    column = offset - text.rfind("\n", 0, offset)
    return f"is not valid JSON at line {line}, column {column}"


def _parse_yaml(text: str) -> Any:
    import yaml12

    from ._yaml_limits import yaml_fault
    from ._yaml_repairs import repaired

    text = repaired(to_value(text))
    if fault := yaml_fault(text, MAX_DEPTH):
        raise NotDataError(fault)
    try:
        documents = yaml12.parse_yaml(text, multi=True)
    except ValueError as error:
        place = re.search(r"line (\d+) column (\d+)$", str(error))
        where = f" at line {place[1]}, column {place[2]}" if place else ""
        raise NotDataError(f"is not valid YAML{where}") from None
    if len(documents) > 1:
        raise NotDataError("holds more than one YAML document")
    value = to_value(documents[0] if documents else None)
    if "<<" in text and _has_merge_key(value):
        raise NotDataError("uses the merge key <<, which YAML 1.2 does not have. Use $ref or allOf")
    return value


def _has_merge_key(value: Any) -> bool:
    """Read as a plain key, it would drop the merged constraints without a word."""
    if isinstance(value, dict):
        return "<<" in value or any(map(_has_merge_key, value.values()))
    return isinstance(value, list) and any(map(_has_merge_key, value))
