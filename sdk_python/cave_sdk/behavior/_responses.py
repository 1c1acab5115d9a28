"""The contract check: a reply's status, content type and body."""

import re
from dataclasses import dataclass
from typing import Any

from ._documents import NotDataError, parse_reply
from ._faults import Fault, find_fault
from ._media_types import as_sent, decoded, is_json, media_type, variant
from ._references import Place
from ._schemas import Schema, Schemas, conjuncts
from ._swagger import response_content
from ._validation import Validator
from ._values import MISSING

# jsonschema spends several stack frames on each level.
MAX_BODY_DEPTH = 64
_STATUS = re.compile(r"[1-5]([0-9][0-9]|XX|xx)|default")


@dataclass(frozen=True)
class Violation:
    """`kind` is "status", "content_type", "json" or "schema"."""

    kind: str
    location: str


@dataclass(frozen=True)
class Checked:
    value: Any
    """The body if it is JSON, even one that breaks the contract: that check may be waived."""
    violation: Violation | None
    fault: Fault | None = None
    declared: tuple[str, ...] = ()
    """The statuses or content types that would have fitted."""


@dataclass(frozen=True)
class _Response:
    at: str
    content_at: str
    content: dict[str, Schema]
    """By media type, parameters and all."""
    places: dict[str, Place]
    """The schemas as they were written."""


class Responses:
    def __init__(self, operation: Place) -> None:
        self._operation = operation
        self._at = operation.child("responses").at
        self._validator = Validator(Schemas("writeOnly"))
        self._by_status: dict[str, _Response] = {}
        for status, response in operation.child("responses").entries():
            if _STATUS.fullmatch(status):
                self._by_status[status.lower()] = self._read(response.followed())
            elif not status.startswith("x-"):
                raise response.refusal('must be named by a status, a range such as 2XX, or "default"')

    def declares(self, status: int) -> bool:
        return self._find(status) is not None

    def accept(self) -> str | None:
        """The `Accept` header, if a success is declared only in types that need their parameters."""
        names = [name for key in self._successes() for name in self._by_status[key].content if is_json(name)]
        if not names or not all(map(variant, names)):
            return None
        return ", ".join([*dict.fromkeys(map(as_sent, names)), "*/*;q=0.5"])

    def success_schema(self) -> Place | None:
        """The JSON schema of the first success that has one."""
        places = [each for key in self._successes() for each in self._by_status[key].places.items()]
        return next((place for name, place in places if is_json(name) or "*" in name), None)

    def check(self, status: int, content_type: str | None, body: bytes, *, is_head: bool) -> Checked:
        has_body = not (is_head or status in (204, 205, 304))
        value = read_json(body, content_type) if has_body else MISSING
        response = self._find(status)
        if response is None:
            return Checked(value, Violation("status", self._at), declared=tuple(self._by_status))
        if not has_body or not (body or response.content):
            return Checked(MISSING, None)
        schemas = _fitting(response.content or {"*/*": {"at": response.at}}, content_type or "")
        if not schemas:
            violation = Violation("content_type", response.content_at) if response.content else None
            return Checked(value, violation, declared=tuple(response.content))
        if not is_json(content_type or ""):
            text = decoded(body, content_type or "") or body.decode(errors="replace")
            return self._validated(schemas, text, MISSING)
        if value is MISSING:
            return Checked(MISSING, Violation("json", schemas[0]["at"]))
        return self._validated(schemas, value, value)

    def _validated(self, schemas: list[Schema], subject: Any, value: Any) -> Checked:
        faults = [find_fault(self._validator, schema, subject) for schema in schemas]
        if faults[0] is None or None in faults:
            return Checked(value, None)
        return Checked(value, Violation("schema", faults[0].location), faults[0])

    def _successes(self) -> list[str]:
        keys = [key for key in self._by_status if key.startswith("2")]
        return keys or [key for key in self._by_status if key == "default"]

    def _find(self, status: int) -> _Response | None:
        keys = (str(status), f"{status // 100}xx", "default")
        return next((self._by_status[key] for key in keys if key in self._by_status), None)

    def _read(self, response: Place) -> _Response:
        """A body that is not JSON is checked as one string, so XML with a structure cannot be."""
        if response.version == "2.0":
            content_at, declared = response.at, response_content(self._operation, response)
        else:
            content_at, declared = response.child("content").at, response.child("content").entries()
        content: dict[str, Schema] = {}
        places = {}
        for name, media in declared:
            schema = media.child("schema")
            if schema.value is MISSING:
                content[name] = {"at": media.at}
            elif is_json(name) or "*" in name or _is_text(schema):
                content[name] = self._validator.schemas.read(schema)
                places[name] = schema
        if declared and not content:
            raise declared[0][1].refusal("is not supported: only JSON and plain strings can be checked")
        return _Response(response.at, content_at, content, places)


def read_json(body: bytes, content_type: str | None) -> Any:
    """`MISSING` unless the body is JSON and says so."""
    text = decoded(body, content_type or "") if is_json(content_type or "") else None
    try:
        return MISSING if text is None else parse_reply(text, MAX_BODY_DEPTH)
    except NotDataError:
        return MISSING


def _fitting(content: dict[str, Schema], content_type: str) -> list[Schema]:
    """The schema of the declared type that shares most with this one, or all that it leaves open."""
    media, given = media_type(content_type), variant(content_type)
    for key in (media, media.split("/")[0] + "/*", "*/*") if media else ():
        if names := [name for name in content if media_type(name) == key]:
            exact = [name for name in names if variant(name).items() <= given.items()]
            chosen = sorted(exact, key=lambda name: len(variant(name)))[-1:]
            return [content[name] for name in chosen or names]
    return []


def _is_text(schema: Place) -> bool:
    return schema.followed().value == {} or any(
        each.value.get("type") == "string" for each in conjuncts(schema)
    )
