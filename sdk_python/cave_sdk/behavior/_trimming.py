"""Shrinks one request to the inputs that matter. Values are removed, and never changed."""

from collections.abc import Callable, Generator
from typing import Any

from .._json import canonical
from ._cases import Inputs
from ._values import join_pointer


class Trimmer:
    """`trim` yields smaller inputs that `is_valid` accepts, and is sent whether they fail the same way."""

    def __init__(self, inputs: Inputs, is_valid: Callable[[Inputs], bool]) -> None:
        self._original = inputs
        self._is_valid = is_valid
        self._gone: set[str] = set()
        self._tried: set[str] = set()

    def trim(self) -> Generator[Inputs, bool, None]:
        """Outer inputs go before inner ones. It ends when no single one can go."""
        before = -1
        while before < len(self._gone):
            before = len(self._gone)
            level = [(at, value) for at, value in _members("", self._original) if at not in self._gone]
            while level:
                free = [at for at, _ in level if at != "/parameters" and self._is_valid(self._without([at]))]
                if free:
                    yield from self._remove(free)
                inner = [each for at, value in level if at not in self._gone for each in _members(at, value)]
                level = [(at, value) for at, value in inner if at not in self._gone]

    def _remove(self, pointers: list[str]) -> Generator[Inputs, bool, None]:
        """All at once if that keeps the failure, else each half."""
        candidate = self._without(pointers)
        key = canonical(candidate)
        if key not in self._tried and self._is_valid(candidate):
            self._tried.add(key)
            if (yield candidate):
                self._gone.update(pointers)
                return
        if len(pointers) > 1:
            yield from self._remove(pointers[: len(pointers) // 2])
            yield from self._remove(pointers[len(pointers) // 2 :])

    def _without(self, pointers: list[str]) -> Inputs:
        inputs: Inputs = _pruned("", self._original, self._gone.union(pointers))
        return inputs


def leaves(inputs: Inputs) -> list[str]:
    """The pointer of each value that holds no other."""

    def below(at: str, value: Any) -> list[str]:
        return [leaf for each in _members(at, value) for leaf in below(*each)] or [at]

    return [at for each in _members("", inputs) for at in below(*each) if at != "/parameters"]


def _members(at: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [(join_pointer(at, key), value[key]) for key in sorted(value)]
    return [(f"{at}/{index}", item) for index, item in enumerate(value)] if isinstance(value, list) else []


def _pruned(at: str, value: Any, gone: set[str]) -> Any:
    if isinstance(value, dict):
        kept = [key for key in value if join_pointer(at, key) not in gone]
        return {key: _pruned(join_pointer(at, key), value[key], gone) for key in kept}
    if isinstance(value, list):
        return [_pruned(place, item, gone) for place, item in _members(at, value) if place not in gone]
    return value
