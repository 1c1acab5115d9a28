"""Single generated requests to each operation, with no model. The caller sends each trial that is yielded."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field

from .._errors import InvalidArgumentError
from ._cases import Inputs, cases, step_id
from ._description import Description, Route
from ._errors import DescriptionError, GrantError, Incomplete, ModelError
from ._model import READS, Model, read_model
from ._operation import Operation
from ._options import Options
from ._random import derive
from ._search import Finding, Outcome
from ._trimming import Trimmer
from ._values import MISSING

NAME = "probe"
ROUNDS = 40
_ANY_BUT_5XX = ["2XX", "3XX", "4XX"]
_MAX_IDLE_ROUNDS = 100


@dataclass(frozen=True)
class Trial:
    model: Model
    """Of one step."""
    reset: bool


@dataclass
class Target:
    id: str
    index: int
    operation: Operation
    cases: Iterator[Inputs | None]
    statuses: set[int] = field(default_factory=set)
    refusals: set[int] = field(default_factory=set)
    """The statuses of the replies that turned a request away."""


class Prober:
    def __init__(
        self, description: Description, options: Options, routes: Sequence[Route], resets: bool
    ) -> None:
        self.finding = Finding()
        self.ids: list[str] = []
        self.skipped: dict[str, str] = {}
        """Why an operation was not tested, by its id."""
        self.targets: list[Target] = []
        self.witness: Model | None = None
        self.inputs: Inputs = {}
        self._description = description
        self._options = options
        self._resets = resets
        # Deletes come last, so that they take nothing from the others.
        for route in sorted(routes, key=lambda each: each.method == "delete"):
            self._add(route)
        if not self.targets:
            raise self._nothing_to_do(routes)

    def probe(self, has_time: Callable[[], bool]) -> Generator[Trial, Outcome, None]:
        """A round starts with a reset, and sends each operation its next case. The first runs whole."""
        last_new = 0
        for turn in range(self._options.paths):
            if turn > last_new + _MAX_IDLE_ROUNDS:
                return
            reset = True
            for target in self.targets:
                if turn > 0 and not has_time():
                    self.finding.stop_reason = "time"
                    return
                inputs = next(target.cases)
                if inputs is None or (model := self._model(target, inputs)) is None:
                    continue
                outcome = yield from self._send(target, model, reset)
                last_new, reset = turn, False
                self.finding.paths_run += 1
                if outcome.kind == "failed":
                    yield from self._found(target, inputs, model, outcome)
                if self.finding.stop_reason:
                    return

    def finish(self, interruption: Incomplete | None) -> Incomplete | None:
        """Completes the finding. Gives what cut the probe short, or else what leaves it incomplete."""
        finding = self.finding
        finding.covered_transitions = tuple(target.id for target in self.targets if target.statuses)
        if finding.failure is not None:
            finding.shrink_reason = finding.shrink_reason or "interrupted"
            return interruption
        interruption = interruption or self._untested()
        finding.complete = interruption is None
        finding.stop_reason = interruption.reason if interruption else finding.stop_reason or "end_of_cases"
        return interruption

    def _add(self, route: Route) -> None:
        name = self._description.name(route)
        id = step_id(name, self.ids)
        self.ids.append(id)
        if route.method.upper() not in READS and not self._options.allow_write:
            self.skipped[id] = f"It sends {route.method.upper()}, which needs the allow-write grant."
            return
        try:
            operation = self._description.operation(name)
            operation.body.offer()
        except DescriptionError as error:
            self.skipped[id] = str(error)
            return
        self.targets.append(
            Target(id, len(self.ids) - 1, operation, cases(operation, derive(self._options.seed, id)))
        )

    def _nothing_to_do(self, routes: Sequence[Route]) -> InvalidArgumentError:
        if not self._options.allow_write and any(route.method.upper() not in READS for route in routes):
            return GrantError("Nothing can be probed without the allow-write grant.")
        return DescriptionError(" ".join(["No operation can be probed.", *list(self.skipped.values())[:1]]))

    def _send(self, target: Target, model: Model, reset: bool) -> Generator[Trial, Outcome, Outcome]:
        """A generated id may well be another user's, so being turned away does not end a probe."""
        self.finding.reset_count += reset and self._resets
        outcome = yield Trial(model, reset)
        if outcome.reason == "auth_failed":
            target.refusals.add(outcome.status or 0)
        elif outcome.kind == "incomplete":
            self.finding.stop_reason = self.finding.stop_reason or outcome.reason or "incomplete"
        else:
            target.statuses.add(outcome.status or 0)
        return outcome

    def _found(
        self, target: Target, inputs: Inputs, model: Model, outcome: Outcome
    ) -> Generator[Trial, Outcome, None]:
        finding = self.finding
        finding.stop_reason, finding.failure = "failure", outcome
        finding.original = finding.witness = (target.index,)
        self.witness, self.inputs = model, inputs
        if model.steps[0].writes and not self._options.shrink_write:
            finding.shrink_reason = "repeat_not_allowed"
            return
        finding.shrink_reason = yield from self._minimize(target, model)

    def _minimize(self, target: Target, model: Model) -> Generator[Trial, Outcome, str]:
        finding = self.finding
        again = yield from self._fails_again(target, model)
        if not again:
            return "interrupted" if again is None else "not_reproduced"
        finding.confirmed = True
        trimming = Trimmer(self.inputs, lambda inputs: self._model(target, inputs) is not None).trim()
        inputs = next(trimming, None)
        while inputs is not None and finding.shrink_attempts < self._options.shrink_budget:
            finding.shrink_attempts += 1
            smaller = self._model(target, inputs) or model
            again = yield from self._fails_again(target, smaller)
            if again is None:
                return "interrupted"
            if again:
                model = smaller
                self.witness, self.inputs = smaller, inputs
            try:
                inputs = trimming.send(again)
            except StopIteration:
                inputs = None
        again = yield from self._fails_again(target, model)
        if again is None:
            return "interrupted"
        finding.confirmed = again
        return "not_reproduced" if not again else "local_minimum" if inputs is None else "budget"

    def _fails_again(self, target: Target, model: Model) -> Generator[Trial, Outcome, bool | None]:
        """None if the request was cut short."""
        first = self.finding.failure
        self.finding.resets_after_find += self._resets
        outcome = yield from self._send(target, model, True)
        if outcome.kind == "incomplete" and outcome.reason != "auth_failed":
            return None
        if first is None or (outcome.fingerprint, outcome.status) != (first.fingerprint, first.status):
            return False
        self.finding.failure = outcome
        return True

    def _model(self, target: Target, inputs: Inputs) -> Model | None:
        """None if these inputs break the description, or cannot be sent or saved."""
        operation = target.operation
        needed = {each.name for each in operation.parameters if each.required and not operation.is_key(each)}
        if not needed <= inputs["parameters"].keys() or (operation.body.required and "body" not in inputs):
            return None
        given = {key: value for key, value in inputs.items() if key == "body" or value}
        step = {"id": target.id, "operationId": operation.id, "status": _ANY_BUT_5XX} | given
        try:
            model = read_model({"format": 1, "name": NAME, "initial": {}, "steps": [step]}, self._description)
            operation.build(inputs["parameters"], inputs.get("body", MISSING), False, self._options.seed)
        except (ModelError, DescriptionError):
            return None
        return model

    def _untested(self) -> Incomplete | None:
        """Names the operations that no request reached, and says whether that leaves the probe incomplete."""
        idle = [target for target in self.targets if not target.statuses]
        for target in idle:
            statuses = " or ".join(map(str, sorted(target.refusals)))
            self.skipped[target.id] = (
                f"Every request was answered {statuses}." if statuses else "No request could be generated."
            )
        refused = [target for target in idle if target.refusals]
        # 403 may be about one id, unless nothing that takes the token was let in.
        is_let_in = any(target.statuses and target.operation.slots for target in self.targets)
        if shut := [target for target in refused if 403 not in target.refusals or not is_let_in]:
            return Incomplete("auth_failed", f"{shut[0].id}: {self.skipped[shut[0].id]}")
        if len(idle) == len(self.targets):
            return Incomplete("binding_error", "No request could be generated.")
        return None
