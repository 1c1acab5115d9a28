"""What a schema says of a value's layout, for a draft to go by."""

import functools
import re
from typing import Any

from ._errors import ModelError
from ._generation import generate
from ._random import derive
from ._references import Place
from ._schemas import Schemas, conjuncts
from ._validation import Validator
from ._values import MISSING

_MAX_CHOICES = 8


def plain_name(name: str) -> str:
    """`petId`, `pet_id` and `pet-id` are one name."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


class Shape:
    """All that applies to one value. Of a choice, the first branch that is not null stands for it."""

    def __init__(self, *places: Place | None) -> None:
        self._places = [place for place in places if place is not None and place.value is not MISSING]
        self._parts = [part for place in self._places for part in _parts(place, _MAX_CHOICES)]

    def get(self, keyword: str) -> Any:
        return next((part.value[keyword] for part in self._parts if keyword in part.value), MISSING)

    @property
    def kind(self) -> str | None:
        declared = self.get("type")
        if declared is MISSING:
            return "object" if self.properties else "array" if self.get("items") is not MISSING else None
        return next(
            (name for name in ([declared] if isinstance(declared, str) else declared) if name != "null"), None
        )

    @functools.cached_property
    def properties(self) -> dict[str, "Shape"]:
        """In the order in which they were written."""
        lists = [part.child("properties") for part in self._parts]
        names = dict.fromkeys(name for each in lists for name in each.mapping())
        return {name: Shape(*(each.child(name) for each in lists)) for name in names}

    @property
    def required(self) -> list[str]:
        names = [
            name
            for part in self._parts
            if isinstance(listed := part.value.get("required"), list)
            for name in listed
        ]
        return [name for name in dict.fromkeys(names) if self.at(name).get("readOnly") is not True]

    @property
    def items(self) -> "Shape":
        return Shape(*(part.child("items") for part in self._parts))

    @property
    def is_open(self) -> bool:
        """Whether it invites properties that it does not name."""
        extra = self.get("additionalProperties")
        return not self.properties if extra is MISSING else extra is not False

    def at(self, *keys: str) -> "Shape":
        return self.properties.get(keys[0], Shape()).at(*keys[1:]) if keys else self

    def accepts(self, value: Any) -> bool:
        validator, schema = self._checker
        return validator.accepts(schema, value)

    def sample(self, name: str) -> Any:
        """The description's own value if it has one: a service may ask for more than its schema does."""
        examples = self.get("examples")
        given = [self.get("example"), *(examples if isinstance(examples, list) else ()), self.get("default")]
        fitting = [
            value for value in given if value is not MISSING and value is not None and self.accepts(value)
        ]
        return fitting[0] if fitting else self.generated(name, 0)

    def generated(self, name: str, seed: int) -> Any:
        value = generate(*self._checker, derive(seed, name))
        if value is MISSING:
            raise ModelError(f'No value could be generated for "{name}".')
        return value

    @functools.cached_property
    def _checker(self) -> tuple[Validator, dict[str, Any]]:
        schemas = Schemas("readOnly")
        return Validator(schemas), {"at": "", "allOf": [{"at": ""}, *map(schemas.read, self._places)]}


def _parts(place: Place, choices: int) -> list[Place]:
    parts = list(conjuncts(place))
    for part in parts[:] if choices else ():
        branches = [*part.child("anyOf").items(), *part.child("oneOf").items()]
        chosen = [
            each for each in branches if isinstance(each.value, dict) and each.value.get("type") != "null"
        ]
        parts += _parts(chosen[0], choices - 1) if chosen else []
    return parts
