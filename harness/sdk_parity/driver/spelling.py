"""Finds how an SDK spells the names in a call. Case and underscores may differ, and nothing else."""

from collections.abc import Sequence

from ..model.names import fold
from ..model.sdk import Language

Names = tuple[str, ...]
Choices = tuple[Names, ...]
"""For each name of a call, the spellings that the runner tries in turn."""


class NotFound(Exception):
    """No spelling is left to try."""


class Spellings:
    """What has been learnt of one SDK. It goes by whole calls, so that no call decides for another."""

    def __init__(self, language: Language) -> None:
        self._spell = language.spell
        self._choices: dict[Names, Choices] = {}

    def guesses(self, name: str) -> Names:
        return () if name.startswith("_") else tuple(dict.fromkeys((name, self._spell(name))))

    def choices(self, names: Names) -> Choices:
        if names not in self._choices:
            self._choices[names] = tuple(map(self.guesses, names))
        return self._choices[names]

    def remember(self, search: "Search") -> None:
        self._choices[search.names] = search.choices


class Search:
    """Tries one spelling of a call after another, from what the runner lists each time that it fails."""

    def __init__(self, names: Names, choices: Choices, spellings: Spellings) -> None:
        self.names = names
        self.choices = choices
        self._spellings = spellings
        self._tried: set[Names] = set()

    def advance(self, members: Sequence[Sequence[str]], cause: str) -> None:
        """`members` has the public names of each object in which the runner looked for one."""
        taken = [
            next((name for name in spellings if name in public), None)
            for spellings, public in zip(self.choices, members, strict=False)
        ]
        # An object that makes its members up on demand lists none of them.
        way = tuple(name or self.names[depth] for depth, name in enumerate(taken))
        # It may have gone wrong further up: a module `emails` can stand beside the class `Emails`.
        for depth in reversed(range(len(way))):
            self._tried.add(way[: depth + 1])
            if (other := self._untried(way[:depth], members[depth])) is not None:
                rest = map(self._spellings.guesses, self.names[depth + 1 :])
                self.choices = (*self.choices[:depth], (other,), *rest)
                return
        path = ".".join(self.names)
        if taken[-1] is not None and len(taken) == len(self.names):
            raise NotFound(f'"{path}" is not a method: {cause}')
        hint = _nearest(self.names[len(taken) - 1], members[len(taken) - 1])
        raise NotFound(f'no handler and no public method "{path}"{hint}')

    def _untried(self, above: Names, public: Sequence[str]) -> str | None:
        name = self.names[len(above)]
        fitting = {each for each in public if fold(each) == fold(name) and not each.startswith("_")}
        left = sorted(each for each in fitting if (*above, each) not in self._tried)
        if len(left) > 1:
            raise NotFound(f'"{name}" could be any of {", ".join(left)}')
        if not left:
            return None
        self._tried.add((*above, left[0]))
        return left[0]


def _nearest(name: str, public: Sequence[str]) -> str:
    import difflib

    near = difflib.get_close_matches(name, public, n=1)
    return f'; the nearest to "{name}" is "{near[0]}"' if near else ""
