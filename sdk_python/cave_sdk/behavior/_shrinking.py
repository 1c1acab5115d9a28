"""Which shorter sequence to try next: likely guesses, then probabilistic delta debugging."""

from ._candidates import Candidates, Kept
from ._machine import Machine, Path
from ._model import Model

_WRITE_PRIOR = 0.25
_READ_PRIOR = 0.1


class Shrinker:
    """Holds the best witness so far. Each `propose` is answered by `accept` or `reject`."""

    def __init__(self, model: Model, path: Path, cleared: list[Path]) -> None:
        self.witness = path
        self._machine = Machine(model)
        self._cleared = list(cleared)
        self._chances = [_WRITE_PRIOR if model.steps[index].writes else _READ_PRIOR for index in path]
        """For each position, how likely it is that the failure needs it."""
        self._candidates = Candidates(self._machine, path)
        self._kept: Kept = ()

    def propose(self) -> Path | None:
        """The next sequence worth a reset, or None at a local minimum."""
        kept = self._guess() or self._best_deletion() or self._single_deletion()
        if kept is None:
            return None
        self._kept = kept
        return self._path_of(kept)

    def accept(self, executed: int) -> None:
        """The proposal failed the same check after this many steps."""
        kept = self._kept[:executed]
        self.witness = self._path_of(kept)
        self._chances = [self._chances[at] for at in kept]
        self._candidates = Candidates(self._machine, self.witness)

    def reject(self) -> None:
        """The proposal did not fail that check, so one of the steps it lacks is needed."""
        self._cleared.append(self._path_of(self._kept))
        needed = 1 - self._chance_to_fail(self._kept)
        for at, chance in enumerate(self._chances):
            if at not in self._kept:
                self._chances[at] = min(1, chance / needed)

    def _path_of(self, kept: Kept) -> Path:
        return tuple(self.witness[at] for at in kept)

    def _is_new(self, kept: Kept | None) -> bool:
        """A sequence that begins one which ran without the failure would run without it too."""
        if kept is None or len(kept) == len(self.witness):
            return False
        path = self._path_of(kept)
        return not any(cleared[: len(path)] == path for cleared in self._cleared)

    def _chance_to_fail(self, kept: Kept) -> float:
        product = 1.0
        present = set(kept)
        for at, chance in enumerate(self._chances):
            if at not in present:
                product *= 1 - chance
        return product

    def _by_chance(self) -> list[int]:
        return sorted(range(len(self.witness) - 1), key=lambda at: self._chances[at])

    def _guess(self) -> Kept | None:
        guesses = self._candidates.guesses
        return next((kept for kept in guesses if self._is_new(kept) and self._chance_to_fail(kept)), None)

    def _best_deletion(self) -> Kept | None:
        """Delete the least likely steps, as many as give the greatest expected saving."""
        best, best_gain = None, 0.0
        gone: set[int] = set()
        for at in self._by_chance():
            kept = self._candidates.without(gone | {at})
            if kept is None or not (chance := self._chance_to_fail(kept)):
                continue
            gone.add(at)
            gain = chance * (len(self.witness) - len(kept))
            if gain > best_gain and self._is_new(kept):
                best, best_gain = kept, gain
        return best

    def _single_deletion(self) -> Kept | None:
        """Each step with what rests on it, then pairs of steps of which neither can go alone."""
        positions = self._by_chance()
        deletions = [{at} for at in positions]
        stuck = [at for at in positions if self._candidates.without({at}) is None]
        deletions += [{at, other} for at in stuck for other in stuck if at < other]
        return next(filter(self._is_new, map(self._candidates.without, deletions)), None)
