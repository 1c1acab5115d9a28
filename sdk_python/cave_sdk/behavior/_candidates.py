"""Shorter sequences that can still run and still mean the same, found without sending anything."""

from ._dependencies import Dependencies
from ._machine import Machine, Path, State, families

Kept = tuple[int, ...]
"""Positions in a failing path, in order, ending with the failing step's."""

_BEAM = 128
"""Independent variables multiply the states to search, so only this many are followed."""


class Candidates:
    def __init__(self, machine: Machine, path: Path) -> None:
        self._machine = machine
        self._path = path
        self._last = len(path) - 1
        self._dependencies = Dependencies(machine, path)
        self.guesses = [self._around(positions) for positions in self._slices()]
        """The last two related steps, then the failing step's resource, then its family."""

    def without(self, positions: set[int]) -> Kept | None:
        """What is left without these and all that rests on them, unless that takes the failing step."""
        gone = set(positions)
        while self._last not in gone:
            state = self._machine.start
            kept: list[int] = []
            for at, index in enumerate(self._path):
                if at not in gone and self._machine.allows(state, index):
                    kept.append(at)
                    state = self._machine.after(state, index)
            if not kept or kept[-1] != self._last:
                return None
            present = set(kept)
            orphans = [at for at in kept if not self._dependencies.needs[at] <= present]
            if not orphans:
                return tuple(kept)
            gone.update(orphans)
        return None

    def _slices(self) -> list[list[int]]:
        steps = self._machine.model.steps
        family = families(self._machine.model)
        related = [at for at in range(self._last) if family[self._path[at]] == family[self._path[-1]]]
        tied = [at for at in related if self._dependencies.tied(at, self._last)]
        writes = [at for at in related if steps[self._path[at]].writes]
        tied_writes = [at for at in writes if at in tied]
        return [tied_writes[-1:], tied, related] if tied_writes else [writes[-1:], related]

    def _around(self, positions: list[int]) -> Kept:
        """A short sequence with these positions, the failing step and their prerequisites."""
        wanted = {*positions, self._last}
        while True:
            kept = self._shortest_through(wanted)
            missing = {need for at in kept for need in self._dependencies.needs[at]}.difference(kept)
            if not missing:
                return kept
            wanted |= missing

    def _shortest_through(self, wanted: set[int]) -> Kept:
        best: dict[State, Kept] = {self._machine.start: ()}
        for at, index in enumerate(self._path):
            routes = [
                (self._machine.after(state, index), (*kept, at))
                for state, kept in best.items()
                if self._machine.allows(state, index)
            ]
            if at not in wanted:
                routes += best.items()
            best = {}
            for state, kept in sorted(routes, key=lambda route: len(route[1])):
                if len(best) < _BEAM:
                    best.setdefault(state, kept)
        return next(iter(best.values()), tuple(range(len(self._path))))
