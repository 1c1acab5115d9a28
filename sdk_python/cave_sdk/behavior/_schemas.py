"""Rewrites OpenAPI schemas to the part of JSON Schema 2020-12 on which both validators agree.

A rewritten schema is always an object. It has keywords of its own: `at` (its location), `target` (a `$ref`,
as a key of `Schemas.targets`), `never` (the schema `false`) and `exempt` (the properties that do not travel
in this direction).
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from ._patterns import is_pattern, modernized
from ._references import Place
from ._values import is_number

Schema = dict[str, Any]
Names = frozenset[str]

TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_ONE = ("additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then")
_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAP = ("dependentSchemas", "patternProperties", "properties")
# These apply to the value itself, so what is exempt in their schema is exempt in them.
_IN_PLACE = ("allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas")
_NULLABLE = {"2.0": ("nullable", "x-nullable"), "3.0": ("nullable",), "3.1": ()}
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


def _is_pattern(value: Any) -> bool:
    return isinstance(value, str) and is_pattern(modernized(value))


_NUMBER = ("a number", is_number)
_COUNT = ("a whole number from 0 up", lambda value: is_number(value) and value >= 0 and value % 1 == 0)
_PATTERN = "an ECMAScript regular expression"
_PLAIN: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "const": ("a value", lambda value: True),
    "dependentRequired": (
        "an object of lists of names",
        lambda value: isinstance(value, dict) and all(map(_is_names, value.values())),
    ),
    "enum": ("a list", lambda value: isinstance(value, list)),
    "format": ("a string", lambda value: isinstance(value, str)),
    "multipleOf": ("a number above 0", lambda value: is_number(value) and value > 0),
    "pattern": (_PATTERN, _is_pattern),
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
        self._pending: list[tuple[str, Place, Names]] = []

    def read(self, place: Place) -> Schema:
        """Rewrites the schema and all that it refers to, so that nothing is refused in mid-run."""
        self._pending = []
        schema = self._rewrite(place, Names())
        while self._pending:
            key, target, inherited = self._pending.pop()
            if key not in self.targets:
                self.targets[key] = self._rewrite(target, inherited)
        done: set[str] = set()
        for at in sorted(self.targets):
            self._refuse_loops(place, self.targets[at], (at,), done)
        return schema

    def _rewrite(self, place: Place, inherited: Names) -> Schema:
        schema: Schema = {"at": place.at}
        if isinstance(place.value, bool):
            return schema if place.value else {**schema, "never": True}
        exempt = inherited | self._marked(place)
        if "$ref" in place.mapping():
            schema["target"] = self._refer(place, exempt)
            if place.version != "3.1":
                return schema
        for keyword, child in place.entries():
            schema |= self._keyword(keyword, child, exempt if keyword in _IN_PLACE else Names())
        _check_names(place, schema)
        _respell(place, schema)
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in exempt]
        return schema | ({"exempt": sorted(exempt)} if exempt else {})

    def _refer(self, place: Place, exempt: Names) -> str:
        """A schema whose neighbours exempt more than it does itself gets a copy of its own."""
        if "$id" in place.value:
            raise place.child("$id").refusal("is not supported beside a $ref")
        target = place.target()
        added = exempt - self._marked(target) if exempt else exempt
        key = f"{target.at} {sorted(added)}" if added else target.at
        self._pending.append((key, target, added))
        return key

    def _keyword(self, keyword: str, child: Place, exempt: Names) -> Schema:
        """The keyword with its rewritten value, or nothing if it says nothing about what is valid."""
        if keyword in _UNSUPPORTED:
            raise child.refusal("is not supported")
        if keyword in _ONE:
            return {keyword: self._rewrite(child, exempt)}
        if keyword in _LIST:
            if not child.items():
                raise child.refusal("must not be empty")
            return {keyword: [self._rewrite(item, exempt) for item in child.items()]}
        if keyword in _MAP:
            return {keyword: {name: self._rewrite(item, exempt) for name, item in child.entries()}}
        if keyword not in _PLAIN or (child.version != "3.1" and _is_exclusive_flag(keyword, child.value)):
            return {}
        if (child.version, keyword, child.value) == ("2.0", "type", "file"):
            return {"type": "string", "format": "binary"}
        shape, fits = _PLAIN[keyword]
        if not fits(child.value):
            raise child.refusal(f"must be {shape}")
        return {keyword: child.value}

    def _marked(self, place: Place) -> Names:
        return Names(
            name
            for part in conjuncts(place)
            for name, member in part.child("properties").entries()
            if any(each.value.get(self._exempt) is True for each in conjuncts(member))
        )

    def _refuse_loops(self, root: Place, schema: Schema, trail: tuple[str, ...], done: set[str]) -> None:
        """A schema that applies itself to the very same value has no verdict."""
        target = schema.get("target")
        if target in trail:
            raise Place(root.document, self.targets[target]["at"], None).refusal(
                "refers to itself without end"
            )
        if target is not None and target not in done:
            self._refuse_loops(root, self.targets[target], (*trail, target), done)
            done.add(target)
        for part in (
            *(part for keyword in ("allOf", "anyOf", "oneOf") for part in schema.get(keyword, ())),
            *(schema[keyword] for keyword in ("not", "if", "then", "else") if keyword in schema),
            *schema.get("dependentSchemas", {}).values(),
        ):
            self._refuse_loops(root, part, trail, done)


def conjuncts(place: Place, seen: set[str] | None = None) -> Iterator[Place]:
    """A schema as it was written, and all that `$ref` and `allOf` add to it."""
    seen = set() if seen is None else seen
    if isinstance(place.value, dict) and place.at not in seen:
        seen.add(place.at)
        yield place
        for part in [*([place.target()] if "$ref" in place.value else []), *place.child("allOf").items()]:
            yield from conjuncts(part, seen)


def _respell(place: Place, schema: Schema) -> None:
    """Says in JSON Schema 2020-12 what the older versions say in their own way."""
    if "type" in schema:
        names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        nullable = any(place.value.get(flag) is True for flag in _NULLABLE[place.version])
        schema["type"] = [name for name in TYPES if name in names or (nullable and name == "null")]
    for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if place.value.get(flag) is True and bound in schema:
            schema[flag] = schema.pop(bound)
    if "pattern" in schema:
        schema["pattern"] = modernized(schema["pattern"])
    if "patternProperties" in schema:
        parts = {modernized(pattern): part for pattern, part in schema["patternProperties"].items()}
        schema["patternProperties"] = dict(sorted(parts.items()))


def _is_exclusive_flag(keyword: str, value: object) -> bool:
    return keyword.startswith("exclusive") and isinstance(value, bool)


def _check_names(place: Place, schema: Schema) -> None:
    if not all(map(_is_pattern, schema.get("patternProperties", ()))):
        raise place.child("patternProperties").refusal(f"must have as each key {_PATTERN}")
    # Ajv passes over this name without a word.
    for keyword in ("dependentRequired", *_MAP):
        if "__proto__" in schema.get(keyword, ()):
            raise place.child(keyword).child("__proto__").refusal("is not supported")
