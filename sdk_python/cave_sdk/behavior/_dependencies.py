"""What each step of a path cannot lose without changing what it means on a healthy service."""

from itertools import accumulate
from typing import Any

from ._binding import references
from ._machine import Machine, Path, families, share_collection
from ._model import Step
from ._values import MISSING, is_number, same


class Dependencies:
    """Over the positions of a path whose last step failed."""

    def __init__(self, machine: Machine, path: Path) -> None:
        self._machine = machine
        self._path = path
        self._steps = [machine.model.steps[index] for index in path]
        family = families(machine.model)
        self._family = [family[index] for index in path]
        self._resources: list[set[int]] = []
        for position in range(len(path)):
            self._resources.append(self._resources_of(position))
        self.needs = [self._needs_of(position) for position in range(len(path))]
        """For each position, those that must stay as long as it does."""
        if machine.model.explicit:
            for position, step in enumerate(self._steps):
                for name in machine.captured(step):
                    if name in step.expects:
                        self._keep_balance(self._provider(position, name), position)

    def tied(self, left: int, right: int) -> bool:
        """Whether two steps may touch the same resource."""
        if self._resources[left] & self._resources[right]:
            return True
        known = self._is_identified(left) and self._is_identified(right)
        return not known and share_collection(self._steps[left], self._steps[right])

    def _provider(self, position: int, name: str) -> int:
        return max(earlier for earlier in range(position) if name in self._steps[earlier].captures)

    def _resources_of(self, position: int) -> set[int]:
        """A resource is named by the position that captured it, and includes those it was made from."""
        step = self._steps[position]
        resources = {position} if step.captures else set()
        for name in self._machine.captured(step):
            if name in step.targets or name not in step.expects:
                resources |= self._resources[self._provider(position, name)]
        return resources

    def _is_identified(self, position: int) -> bool:
        """An id that is a constant, or was read from the service, may be any resource's."""
        resources = self._resources[position]
        return bool(resources) and all(self._steps[origin].writes for origin in resources)

    def _needs_of(self, position: int) -> set[int]:
        step = self._steps[position]
        explicit = self._machine.model.explicit
        # Transitions hold on every path that they allow; written steps hold only as they were written.
        names = [name for name in self._machine.captured(step) if explicit or name in step.expects]
        needs = {self._provider(position, name) for name in names}
        needs.update(
            other
            for other, write in enumerate(self._steps)
            if _is_undeclared(write) and self.tied(position, other)
        )
        if explicit:
            needs.update(self._unstated_causes(position))
        return needs

    def _unstated_causes(self, position: int) -> list[int]:
        """The writes that a written step's expectations may rest on, though the model does not say so."""
        step = self._steps[position]
        if not step.checks and position < len(self._steps) - 1 and _expects_success(step):
            # What an undeclared write does may depend on anything done to its resource before.
            before = range(position if _is_undeclared(step) else 0)
            return [at for at in before if self._steps[at].writes and self.tied(position, at)]
        # With no resource of its own, a step may read a total to which any write adds.
        reads_all = not self._is_identified(position) or self._resources[position] == {position}
        writes = [
            earlier
            for earlier in range(position)
            if self._steps[earlier].writes and (reads_all or self.tied(position, earlier))
        ]
        if not step.requires and not any(name in self._machine.model.initial for name in step.expects):
            return writes
        causes = [write for write in writes if _is_undeclared(self._steps[write])]
        is_explained = _expects_success(step)
        for assertion in step.source.get("assert", []):
            expected = assertion.get("expected", MISSING)
            senders = [at for at in writes if _holds(self._steps[at].source.get("body", MISSING), expected)]
            if expected is not MISSING:
                causes += senders[-1:]
            if is_number(expected):
                causes += [write for write in writes if not self._steps[write].set]
            is_stated = bool(senders) or _holds(step.requires, expected)
            is_explained &= bool(references(expected, "")) or (is_stated and _is_traceable(assertion))
        return causes if is_explained else causes + self._unaccounted(position, writes)

    def _unaccounted(self, position: int, writes: list[int]) -> list[int]:
        """The writes that set nothing the step names, and came when its preconditions had already held."""
        step, index = self._steps[position], self._path[position]
        states = accumulate(self._path, self._machine.after, initial=self._machine.start)
        ready = next(at for at, state in enumerate(states) if self._machine.allows(state, index))
        names = {*step.requires, *step.expects}
        return [at for at in writes if at >= ready and names.isdisjoint(self._steps[at].set)]

    def _keep_balance(self, baseline: int, check: int) -> None:
        """Comparing with a value read earlier rests on the writes in between adding up as written."""
        if self._steps[baseline].writes:
            return
        step = self._steps[check]
        writes = [at for at in range(baseline, check) if self._steps[at].writes]
        related = [at for at in writes if self._family[at] == self._family[check]]
        if any(assertion["op"] != "eq" for assertion in step.source["assert"]):
            self.needs[check].update(writes)
        elif any(origin < baseline for at in related for origin in self._resources[at]):
            self.needs[check].update(related)
        for write in writes:
            names = self._steps[write].set.keys()
            setters = [at for at in writes if names & self._steps[at].set.keys()]
            if not self._steps[write].requires:
                self.needs[write].update([at for at in setters if at < write][-1:])
            if not names & step.requires.keys():
                undoing = [at for at in setters if self.tied(write, at)]
                self.needs[write].update(undoing[-1:])


def _is_undeclared(step: Step) -> bool:
    return step.writes and not step.requires and not step.set


def _expects_success(step: Step) -> bool:
    return "status" not in step.source or all(status.startswith("2") for status in step.statuses)


def _is_traceable(assertion: dict[str, Any]) -> bool:
    """Whether finding its expected value elsewhere shows its cause. Too many things are true or false."""
    return assertion["op"] in ("eq", "length") and not isinstance(assertion["expected"], bool)


def _holds(body: Any, value: Any) -> bool:
    if same(body, value):
        return True
    items = body.values() if isinstance(body, dict) else body if isinstance(body, list) else ()
    return any(_holds(item, value) for item in items)
