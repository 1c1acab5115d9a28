"""Checks values against rewritten schemas. The library only ever says yes or no."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from ._deadline import check_time
from ._decimals import is_multiple
from ._errors import Incomplete
from ._patterns import matches
from ._schemas import Schema, Schemas
from ._values import is_number, same


class Validator:
    def __init__(self, schemas: Schemas) -> None:
        self.schemas = schemas
        self._known: dict[tuple[str, int], tuple[bool, Any]] = {}
        """Verdicts by `$ref` and `id` of the value, which is held so that its `id` stays its own.

        Without them, each level of a recursive `oneOf` would multiply the work.
        """

    def accepts(self, schema: Schema, value: Any) -> bool:
        try:
            return bool(self._library(schema).is_valid(value))
        except RecursionError:
            detail = "Checking a value against its schema overflowed the stack."
            raise Incomplete("check_too_deep", detail) from None

    def forget(self) -> None:
        """Lets go of the values that were checked."""
        self._known.clear()

    @functools.cached_property
    def _library(self) -> Any:
        import jsonschema  # type: ignore[import-untyped, unused-ignore]

        def test(holds: Callable[[Any, Any], bool]) -> Any:
            return lambda _, given, value, schema: (
                () if holds(given, value) else (jsonschema.ValidationError(""),)
            )

        def target(validator: Any, at: str, value: Any, schema: Schema) -> Any:
            known = self._known.get((at, id(value)))
            if known is None:
                error = next(validator.descend(value, self.schemas.targets[at]), None)
                known = self._known[at, id(value)] = error is None, value
            return () if known[0] else (jsonschema.ValidationError(""),)

        # One walk serves both keywords, and keeps `re` away from ECMAScript patterns.
        def members(validator: Any, given: Any, value: Any, schema: Schema) -> Iterator[Any]:
            for key in value if isinstance(value, dict) else ():
                for part in member_schemas(schema, key):
                    if part is given or any(part is p for p in given.values()):
                        yield from validator.descend(value[key], part)

        # Every schema has `at`, so no walk goes far without a look at the clock.
        def at(*_: Any) -> None:
            check_time()

        keywords = {name: test(holds) for name, holds in _KEYWORDS.items()}
        keywords |= {
            "at": at,
            "target": target,
            "patternProperties": members,
            "additionalProperties": members,
        }
        extend: Any = jsonschema.validators.extend
        return extend(jsonschema.Draft202012Validator, keywords)


def member_schemas(schema: Schema, key: str) -> list[Schema]:
    """The schemas that apply to an object's member."""
    found = [schema["properties"][key]] if key in schema.get("properties", ()) else []
    found += [part for pattern, part in schema.get("patternProperties", {}).items() if matches(pattern, key)]
    return found or ([schema["additionalProperties"]] if "additionalProperties" in schema else [])


def item_schemas(schema: Schema, index: int) -> list[Schema]:
    """The schemas that apply to a list's item."""
    prefix: list[Schema] = schema.get("prefixItems", [])
    return prefix[index : index + 1] or ([schema["items"]] if "items" in schema else [])


def _identity(value: Any) -> object:
    """Equal just when `same` says so, and hashable, so that a long list is not compared pair by pair."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    return (list, *map(_identity, value)) if isinstance(value, list) else (isinstance(value, bool), value)


_KEYWORDS: dict[str, Callable[[Any, Any], bool]] = {
    "never": lambda given, value: False,
    "const": same,
    "enum": lambda given, value: any(same(option, value) for option in given),
    "uniqueItems": lambda given, value: (
        not (given and isinstance(value, list)) or len(set(map(_identity, value))) == len(value)
    ),
    "multipleOf": lambda given, value: not is_number(value) or is_multiple(value, given),
    "pattern": lambda given, value: not isinstance(value, str) or matches(given, value),
}
