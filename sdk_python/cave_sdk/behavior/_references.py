"""Places in a description, and the local `$ref`s between them."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ._errors import DescriptionError
from ._values import MISSING, is_pointer, join_pointer, resolve_pointer


@dataclass(frozen=True)
class Place:
    """A value of the description. `at` is its location, as in `#/paths/~1items`."""

    document: dict[str, Any]
    at: str
    value: Any

    @property
    def version(self) -> str:
        """The description's version up to its second digit: 2.0, 3.0 or 3.1."""
        return str(self.document.get("openapi", "2.0"))[:3]

    def child(self, key: str) -> "Place":
        return Place(self.document, join_pointer(self.at, key), self.mapping().get(key, MISSING))

    def mapping(self) -> dict[str, Any]:
        """An object that is left out is empty."""
        if self.value is MISSING:
            return {}
        if not isinstance(self.value, dict):
            raise self.refusal("must be an object")
        return self.value

    def entries(self) -> list[tuple[str, "Place"]]:
        return [(key, self.child(key)) for key in sorted(self.mapping())]

    def items(self) -> list["Place"]:
        if self.value is MISSING:
            return []
        if not isinstance(self.value, list):
            raise self.refusal("must be a list")
        return [Place(self.document, f"{self.at}/{index}", item) for index, item in enumerate(self.value)]

    def target(self) -> "Place":
        """Where this object's `$ref` points."""
        reference = self.child("$ref")
        is_local = isinstance(reference.value, str) and reference.value.startswith("#/")
        if not is_local:
            raise reference.refusal('is not supported: a $ref must start with "#/". Bundle the description')
        at = unquote(reference.value)
        value = resolve_pointer(self.document, at[1:]) if is_pointer(at[1:]) else MISSING
        if value is MISSING:
            raise reference.refusal("points to nothing")
        return Place(self.document, at, value)

    def followed(self) -> "Place":
        place, seen = self, set()
        while isinstance(place.value, dict) and "$ref" in place.value:
            if place.at in seen:
                raise place.refusal("refers to itself without end")
            seen.add(place.at)
            place = place.target()
        return place

    def refusal(self, problem: str) -> DescriptionError:
        return DescriptionError(f"In the description, {self.at} {problem}.")
