"""Where a value breaks its schema. It is found here, because jsonschema and Ajv report different places."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ._schemas import Schema
from ._validation import Validator, item_schemas, member_schemas
from ._values import join_pointer

# Keywords that mean nothing without the one that they are listed under.
_COMPANIONS = {"contains": ("minContains", "maxContains"), "if": ("then", "else")}
_DESCENDING = ("target", "allOf", "properties", "patternProperties", "additionalProperties")
_PASSED_OVER = (
    "at",
    "exempt",
    "format",
    "prefixItems",
    "items",
    "then",
    "else",
    "minContains",
    "maxContains",
)
_FIELD_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
_MAX_BRANCHES = 200
"""Each level of a recursive `oneOf` would multiply the work."""


@dataclass(frozen=True)
class Fault:
    location: str
    """In the description."""
    pointer: str
    """In the value."""
    property: str
    """The pointer with `*` for each key of a map, since such a key is data."""
    rule: dict[str, Any]
    """The keyword that is broken, with its value unless that is a schema."""

    def sentence(self) -> str:
        """The end of a message. It is empty if the value as a whole is at fault."""
        if not self.property:
            return ""
        verb = "is missing" if "required" in self.rule else "does not fit"
        return f": the property {self.property} {verb}"


def find_fault(validator: Validator, schema: Schema, value: Any) -> Fault | None:
    """The first keyword that `value` breaks, if it breaks any."""
    try:
        return _Finder(validator).find(schema, value, "", "")
    finally:
        validator.forget()


class _Finder:
    def __init__(self, validator: Validator) -> None:
        self._validator = validator
        self._branches = _MAX_BRANCHES

    def find(self, schema: Schema, value: Any, pointer: str, shown: str) -> Fault | None:
        if self._validator.accepts(schema, value):
            return None
        for keyword in sorted(schema.keys() - {*_DESCENDING, *_PASSED_OVER}, key=lambda k: (k != "type", k)):
            alone = {key: schema[key] for key in (keyword, *_COMPANIONS.get(keyword, ())) if key in schema}
            if not self._validator.accepts(alone, value):
                return self._broken(schema, keyword, value, pointer, shown)
        found = (
            self.find(part, item, pointer + step, shown + shown_step)
            for part, item, step, shown_step in self._parts(schema, value)
        )
        return next(filter(None, found), Fault(schema["at"], pointer, shown, {}))

    def _broken(self, schema: Schema, keyword: str, value: Any, pointer: str, shown: str) -> Fault:
        if keyword == "never":
            return Fault(schema["at"], pointer, shown, {"not": {}})
        location = f"{schema['at']}/{keyword}"
        if keyword in ("required", "dependentRequired"):
            name = next(name for name in _required(schema, keyword, value) if name not in value)
            step = join_pointer("", name)
            return Fault(location, pointer + step, shown + step, {"required": [name]})
        if keyword in ("anyOf", "oneOf", "if", "dependentSchemas"):
            inner = self._deepest(self._options(schema, keyword, value), value, pointer, shown)
            if inner is not None:
                return replace(inner, location=location)
        is_plain = keyword not in (
            "anyOf",
            "oneOf",
            "if",
            "dependentSchemas",
            "not",
            "contains",
            "propertyNames",
        )
        return Fault(location, pointer, shown, {keyword: schema[keyword] if is_plain else location})

    def _options(self, schema: Schema, keyword: str, value: Any) -> list[Schema]:
        """The branches that the value fails, unless a `oneOf` is broken by fitting too many."""
        if keyword == "if":
            return [schema["then" if self._validator.accepts(schema["if"], value) else "else"]]
        if keyword == "dependentSchemas":
            return [part for name, part in schema[keyword].items() if name in value]
        branches: list[Schema] = schema[keyword]
        return [] if any(self._validator.accepts(branch, value) for branch in branches) else branches

    def _deepest(self, branches: list[Schema], value: Any, pointer: str, shown: str) -> Fault | None:
        """The branch that got furthest into the value is likely the one that was meant."""
        best, depth = None, pointer.count("/")
        for branch in branches:
            if self._branches == 0:
                break
            self._branches -= 1
            fault = self.find(branch, value, pointer, shown)
            if fault is not None and fault.pointer.count("/") > depth:
                best, depth = fault, fault.pointer.count("/")
        return best

    def _parts(self, schema: Schema, value: Any) -> Iterator[tuple[Schema, Any, str, str]]:
        if "target" in schema:
            yield self._validator.schemas.targets[schema["target"]], value, "", ""
        yield from ((part, value, "", "") for part in schema.get("allOf", ()))
        for key in sorted(value) if isinstance(value, dict) else ():
            step = join_pointer("", key)
            shown = step if _is_field(schema, key) else "/*"
            yield from ((part, value[key], step, shown) for part in member_schemas(schema, key))
        for index, item in enumerate(value) if isinstance(value, list) else ():
            yield from ((part, item, f"/{index}", f"/{index}") for part in item_schemas(schema, index))


def _required(schema: Schema, keyword: str, value: dict[str, Any]) -> list[str]:
    if keyword == "required":
        return list(schema[keyword])
    return [name for key in sorted(schema[keyword]) if key in value for name in schema[keyword][key]]


def _is_field(schema: Schema, key: str) -> bool:
    """Whether the key is declared, or is a plain name in an object that has fixed fields only."""
    if key in schema.get("properties", ()):
        return True
    is_closed = "never" in schema.get("additionalProperties", ()) and "patternProperties" not in schema
    return is_closed and _FIELD_NAME.fullmatch(key) is not None
