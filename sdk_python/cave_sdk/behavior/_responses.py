"""The contract check: a reply's status, content type and body."""

import re
from dataclasses import dataclass
from typing import Any

from ._documents import NotDataError, parse_reply
from ._references import Place
from ._schemas import Schema, Schemas
from ._validation import Validator
from ._values import MISSING

# jsonschema spends several stack frames on each level.
MAX_BODY_DEPTH = 64
_STATUS = re.compile(r"[1-5]([0-9][0-9]|XX|xx)|default")
_JSON = re.compile(r"application/json|[^/]+/[^/]+\+json")


@dataclass(frozen=True)
class Violation:
    """`kind` is "status", "content_type", "json" or "schema"."""

    kind: str
    location: str


@dataclass(frozen=True)
class Checked:
    value: Any
    violation: Violation | None


@dataclass(frozen=True)
class _Response:
    at: str
    content: dict[str, Schema]


def media_type(text: str) -> str:
    return text.split(";")[0].strip(" \t").lower()


def is_json(text: str) -> bool:
    return _JSON.fullmatch(media_type(text)) is not None


class Responses:
    def __init__(self, place: Place) -> None:
        self._at = place.at
        self._validator = Validator(Schemas("writeOnly"))
        self._by_status: dict[str, _Response] = {}
        for status, response in place.entries():
            if _STATUS.fullmatch(status):
                self._by_status[status.lower()] = self._read(response.followed())
            elif not status.startswith("x-"):
                raise response.refusal('must be named by a status, a range such as 2XX, or "default"')

    def declares(self, status: int) -> bool:
        return self._find(status) is not None

    def check(self, status: int, content_type: str | None, body: bytes, *, is_head: bool) -> Checked:
        response = self._find(status)
        if response is None:
            return Checked(MISSING, Violation("status", self._at))
        if is_head or status in (204, 205, 304) or not (body or response.content):
            return Checked(MISSING, None)
        media = media_type(content_type or "")
        keys = (media, media.split("/")[0] + "/*", "*/*") if media else ()
        content = response.content or {"*/*": {"at": response.at}}
        schema = next((content[key] for key in keys if key in content), None)
        if schema is None:
            violation = Violation("content_type", f"{response.at}/content") if response.content else None
            return Checked(MISSING, violation)
        try:
            value = parse_reply(body, MAX_BODY_DEPTH) if is_json(media) else body.decode(errors="replace")
        except NotDataError:
            return Checked(MISSING, Violation("json", schema["at"]))
        if location := self._validator.locate(schema, value):
            return Checked(MISSING, Violation("schema", location))
        return Checked(value if is_json(media) else MISSING, None)

    def _find(self, status: int) -> _Response | None:
        keys = (str(status), f"{status // 100}xx", "default")
        return next((self._by_status[key] for key in keys if key in self._by_status), None)

    def _read(self, response: Place) -> _Response:
        """A body that is not JSON is checked as one string, so XML with a structure cannot be."""
        content: dict[str, Schema] = {}
        declared = response.child("content").entries()
        for name, media in declared:
            schema = media.child("schema")
            if schema.value is MISSING:
                content[media_type(name)] = {"at": media.at}
            elif is_json(name) or "*" in name or _is_text(schema.followed().value):
                content[media_type(name)] = self._validator.schemas.read(schema)
        if declared and not content:
            raise declared[0][1].refusal("is not supported: only JSON and plain strings can be checked")
        return _Response(response.at, content)


def _is_text(schema: object) -> bool:
    return schema == {} or (isinstance(schema, dict) and schema.get("type") == "string")
