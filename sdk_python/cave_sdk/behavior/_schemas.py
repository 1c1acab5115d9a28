"""Rewrites OpenAPI schemas to the part of JSON Schema 2020-12 on which both validators agree.

A rewritten schema is always an object. It has three keywords of its own: `at` (its location), `target`
(a `$ref`, as a key of `Schemas.targets`) and `never` (the schema `false`).
"""

from collections.abc import Callable
from typing import Any, Literal

from ._patterns import is_pattern
from ._references import Place
from ._values import is_number

Schema = dict[str, Any]

TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_ONE = ("additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then")
_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAP = ("dependentSchemas", "patternProperties", "properties")
_UNSUPPORTED = (
    "$dynamicRef",
    "$recursiveRef",
    "additionalItems",
    "dependencies",
    "unevaluatedItems",
    "unevaluatedProperties",
)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _is_types(value: Any) -> bool:
    return value in TYPES or (_is_names(value) and bool(value) and all(name in TYPES for name in value))


_NUMBER = ("a number", is_number)
_COUNT = ("a whole number from 0 up", lambda value: is_number(value) and value >= 0 and value % 1 == 0)
_PATTERN = "an ECMAScript regular expression that is valid with the u flag"
_PLAIN: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "const": ("a value", lambda value: True),
    "dependentRequired": (
        "an object of lists of names",
        lambda value: isinstance(value, dict) and all(map(_is_names, value.values())),
    ),
    "enum": ("a list", lambda value: isinstance(value, list)),
    "format": ("a string", lambda value: isinstance(value, str)),
    "multipleOf": ("a number above 0", lambda value: is_number(value) and value > 0),
    "pattern": (_PATTERN, is_pattern),
    "required": ("a list of names", _is_names),
    "type": ("a JSON Schema type, or a list of them", _is_types),
    "uniqueItems": ("true or false", lambda value: isinstance(value, bool)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _COUNT),
    **dict.fromkeys(("minProperties", "maxProperties", "minContains", "maxContains"), _COUNT),
}


class Schemas:
    """The schemas of one direction. A `required` property that is marked `exempt` need not be there."""

    def __init__(self, exempt: Literal["readOnly", "writeOnly"]) -> None:
        self.targets: dict[str, Schema] = {}
        self._exempt = exempt

    def read(self, place: Place) -> Schema:
        """Rewrites the schema and all that it refers to, so that nothing is refused in mid-run."""
        pending: list[Place] = []
        schema = self._rewrite(place, pending)
        while pending:
            target = pending.pop()
            if target.at not in self.targets:
                self.targets[target.at] = self._rewrite(target, pending)
        done: set[str] = set()
        for at in sorted(self.targets):
            self._refuse_loops(place, self.targets[at], (at,), done)
        return schema

    def _rewrite(self, place: Place, pending: list[Place]) -> Schema:
        schema: Schema = {"at": place.at}
        if isinstance(place.value, bool):
            return schema if place.value else {**schema, "never": True}
        is_30 = place.document["openapi"].startswith("3.0")
        if "$ref" in place.mapping():
            if "$id" in place.value:
                raise place.child("$id").refusal("is not supported beside a $ref")
            pending.append(place.target())
            schema["target"] = pending[-1].at
            if is_30:
                return schema
        for keyword, child in place.entries():
            if keyword in _UNSUPPORTED:
                raise child.refusal("is not supported")
            if keyword in _ONE:
                schema[keyword] = self._rewrite(child, pending)
            elif keyword in _LIST:
                if not child.items():
                    raise child.refusal("must not be empty")
                schema[keyword] = [self._rewrite(item, pending) for item in child.items()]
            elif keyword in _MAP:
                schema[keyword] = {name: self._rewrite(item, pending) for name, item in child.entries()}
            elif keyword in _PLAIN and not (is_30 and _is_exclusive_flag(keyword, child.value)):
                shape, fits = _PLAIN[keyword]
                if not fits(child.value):
                    raise child.refusal(f"must be {shape}")
                schema[keyword] = child.value
        _check_names(place, schema)
        if "type" in schema:
            names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
            nullable = is_30 and place.value.get("nullable") is True
            schema["type"] = [name for name in TYPES if name in names or (nullable and name == "null")]
        for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if place.value.get(flag) is True and bound in schema:
                schema[flag] = schema.pop(bound)
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if not self._is_exempt(place, name)]
        return schema

    def _is_exempt(self, place: Place, name: str) -> bool:
        member = place.child("properties").child(name)
        return any(
            isinstance(value, dict) and value.get(self._exempt) is True
            for value in (member.value, member.followed().value)
        )

    def _refuse_loops(self, root: Place, schema: Schema, trail: tuple[str, ...], done: set[str]) -> None:
        """A schema that applies itself to the very same value has no verdict."""
        target = schema.get("target")
        if target in trail:
            raise Place(root.document, target, None).refusal("refers to itself without end")
        if target is not None and target not in done:
            self._refuse_loops(root, self.targets[target], (*trail, target), done)
            done.add(target)
        for part in (
            *(part for keyword in ("allOf", "anyOf", "oneOf") for part in schema.get(keyword, ())),
            *(schema[keyword] for keyword in ("not", "if", "then", "else") if keyword in schema),
            *schema.get("dependentSchemas", {}).values(),
        ):
            self._refuse_loops(root, part, trail, done)


def _is_exclusive_flag(keyword: str, value: object) -> bool:
    return keyword.startswith("exclusive") and isinstance(value, bool)


def _check_names(place: Place, schema: Schema) -> None:
    if not all(map(is_pattern, schema.get("patternProperties", ()))):
        raise place.child("patternProperties").refusal(f"must have as each key {_PATTERN}")
    # Ajv passes over this name without a word.
    for keyword in ("dependentRequired", *_MAP):
        if "__proto__" in schema.get(keyword, ()):
            raise place.child(keyword).child("__proto__").refusal("is not supported")
