"""Takes a path step by step. Pure: it yields each request and is sent the reply."""

from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ._assertions import operand_fault
from ._binding import as_text, bind, references, text_names
from ._captures import captured, sought
from ._credentials import Credentials
from ._description import Description
from ._errors import Incomplete, ModelError
from ._model import Model, Step
from ._operation import Extras, Request
from ._random import derive
from ._values import MISSING, is_exact, same
from ._verdicts import Evidence, FailedCheck, Reply, Verdict, judge

_POLL = {"attempts": 20, "interval_ms": 100}


@dataclass
class StepResult:
    """A step that was sent. `status` is None if no whole reply came."""

    id: str
    operation_id: str
    method: str
    path: str
    status: int | None = None
    outcome: str = "incomplete"


@dataclass
class Exchange:
    """Of a step that polls, the last."""

    step: Step
    request: Request
    reply: Reply | None = None


@dataclass
class Trace:
    """What became of one sequence. It is filled on the way, so that it outlasts an `Incomplete`."""

    results: list[StepResult] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    notes: list[FailedCheck] = field(default_factory=list)
    evidence: Evidence | None = None


def step_seed(seed: int, step: Step) -> int:
    """What seeds a step's inputs: not its position, nor the `--N` that marks a repeat in a saved witness."""
    return derive(seed, step.id[:60].split("--")[0].rstrip("-"))


class Execution:
    def __init__(
        self,
        model: Model,
        description: Description,
        seed: int,
        credentials: Credentials,
        waived: Collection[str],
    ) -> None:
        self._model = model
        self._description = description
        self._seed = seed
        self._credentials = credentials
        self._waived = waived
        self._slots = {
            step.id: credentials.slot(
                description.operation(step.operation_id), step.headers, step.source.get("parameters", {})
            )
            for step in model.steps
        }

    def rehearse(self, path: tuple[int, ...]) -> None:
        """Raises `ModelError` for a wrong input or operand that can be known without any capture."""
        for step in self._model.steps:
            self._rehearse(step, {})
        state = dict(self._model.initial)
        for index in path:
            step = self._model.steps[index]
            if step.references:
                self._rehearse(step, state)
            state |= step.set

    def run(
        self, path: tuple[int, ...], trace: Trace, goes_on: Callable[[], bool]
    ) -> Generator[Request, Reply, FailedCheck | None]:
        """`goes_on` is asked after each step."""
        variables = dict(self._model.initial)
        for index in path:
            step = self._model.steps[index]
            exchange = Exchange(step, self._prepare(step, variables))
            result = StepResult(step.id, step.operation_id, step.method, step.path)
            trace.results.append(result)
            trace.exchanges.append(exchange)
            reply, verdict = yield from self._ask(exchange, result, variables)
            trace.notes += verdict.notes
            if verdict.failed is not None:
                result.outcome, trace.evidence = "failed", verdict.evidence
                return verdict.failed
            for name in step.captures:
                source = step.source["capture"][name]
                variables[name] = captured(source, reply.headers, verdict.value)
                if variables[name] is MISSING:
                    raise Incomplete("capture_missing", f"Step {step.id}: The reply has no {sought(source)}.")
            variables |= step.set
            result.outcome = "passed"
            if not goes_on():
                break
        return None

    def _ask(
        self, exchange: Exchange, result: StepResult, variables: Mapping[str, Any]
    ) -> Generator[Request, Reply, tuple[Reply, Verdict]]:
        step, request = exchange.step, exchange.request
        operation = self._description.operation(step.operation_id)
        poll = _POLL | step.source.get("poll", {"attempts": 1})
        attempts = 0
        while True:
            exchange.reply = reply = yield request
            result.status = reply.status
            attempts += 1
            verdict = judge(step, operation, reply, variables, self._waived)
            if attempts == poll["attempts"] or not _may_pass_later(verdict, reply):
                return reply, verdict
            request = replace(request, delay_ms=poll["interval_ms"])

    def _prepare(self, step: Step, variables: Mapping[str, Any]) -> Request:
        is_enabled = all(same(variables[name], value) for name, value in step.requires.items())
        if not (is_enabled and all(name in variables for name in step.references)):
            raise Incomplete("binding_error")
        try:
            _check_exact(step, variables)
            _check_operands(step, variables)
            parameters = step.source.get("parameters", {})
            request = self._build(step, parameters, step.source.get("body", MISSING), variables)
        except ModelError as error:
            raise Incomplete("binding_error", f"Step {step.id}: {error}") from None
        return self._credentials.signed(request, self._slots[step.id])

    def _rehearse(self, step: Step, state: Mapping[str, Any]) -> None:
        """Generated values stand in for the inputs that wait for a capture, where they can be generated."""
        parameters, body = step.source.get("parameters", {}), step.source.get("body", MISSING)
        known = {name: value for name, value in parameters.items() if _is_bound(value, state)}
        try:
            _check_operands(step, state)
            if (len(known) == len(parameters) and _is_bound(body, state)) or self._can_generate(step):
                self._build(step, known, body if _is_bound(body, state) else MISSING, state)
        except ModelError as error:
            raise ModelError(f"Step {step.id}: {error}") from None

    def _can_generate(self, step: Step) -> bool:
        headers = dict.fromkeys(step.headers) | {"content-type": step.headers.get("content-type")}
        try:
            self._build(replace(step, headers=headers), {}, MISSING, {})
        except ModelError:
            return False
        return True

    def _build(
        self, step: Step, parameters: Mapping[str, Any], body: Any, variables: Mapping[str, Any]
    ) -> Request:
        headers = {name: _header(name, value, variables) for name, value in step.headers.items()}
        return self._description.operation(step.operation_id).build(
            {name: bind(value, variables) for name, value in parameters.items()},
            bind(body, variables),
            body is not MISSING and step.source.get("negative", False),
            step_seed(self._seed, step),
            Extras(headers, [name for name, value in parameters.items() if text_names(value)]),
        )


def _header(name: str, value: Any, variables: Mapping[str, Any]) -> str | None:
    """In a rehearsal, one that waits for a capture is left out."""
    if value is None or not _is_bound(value, variables):
        return None
    return as_text(bind(value, variables), f'The header "{name}"')


def _may_pass_later(verdict: Verdict, reply: Reply) -> bool:
    """Waiting does not excuse a crash or a broken contract."""
    kind = verdict.failed.kind if verdict.failed else None
    return kind == "behavior_assertion" or (kind == "behavior_status" and reply.status < 500)


def _check_exact(step: Step, variables: Mapping[str, Any]) -> None:
    """A rounded id would name another resource, and equal ids that it is not."""
    for name in step.references:
        if not is_exact(variables[name]):
            raise ModelError(
                f'The capture "{name}" holds a number past 2^53-1, which cannot be kept exactly.'
            )


def _check_operands(step: Step, variables: Mapping[str, Any]) -> None:
    for assertion in step.source.get("assert", ()):
        expected = assertion.get("expected")
        if _is_bound(expected, variables) and (
            fault := operand_fault(assertion["op"], bind(expected, variables))
        ):
            raise ModelError(f"in assertion {assertion['id']}, {fault}")


def _is_bound(value: object, variables: Mapping[str, Any]) -> bool:
    return all(name in variables for name in references(value, ""))
