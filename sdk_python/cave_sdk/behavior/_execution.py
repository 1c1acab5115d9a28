"""Takes a path step by step. Pure: it yields each request and is sent the reply."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any

from ._assertions import operand_fault
from ._binding import bind, references
from ._description import Description
from ._errors import Incomplete, ModelError
from ._model import Model, Step
from ._operation import Request
from ._random import derive
from ._values import MISSING, is_exact, resolve_pointer, same
from ._verdicts import FailedCheck, Reply, judge


@dataclass
class StepResult:
    """A step that was sent. `status` is None if no whole reply came."""

    id: str
    operation_id: str
    method: str
    path: str
    status: int | None = None
    outcome: str = "incomplete"


def step_seed(seed: int, step: Step) -> int:
    """What seeds a step's inputs: not its position, nor the `--N` that marks a repeat in a saved witness."""
    return derive(seed, step.id[:60].split("--")[0].rstrip("-"))


class Execution:
    def __init__(self, model: Model, description: Description, seed: int) -> None:
        self._model = model
        self._description = description
        self._seed = seed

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
        self, path: tuple[int, ...], results: list[StepResult]
    ) -> Generator[Request, Reply, FailedCheck | None]:
        """Adds to `results` as it goes, so that they outlast an `Incomplete`."""
        variables = dict(self._model.initial)
        for index in path:
            step = self._model.steps[index]
            request = self._prepare(step, variables)
            result = StepResult(step.id, step.operation_id, step.method, step.path)
            results.append(result)
            reply = yield request
            result.status = reply.status
            failed, value = judge(step, self._description.operation(step.operation_id), reply, variables)
            if failed is not None:
                result.outcome = "failed"
                return failed
            for name in step.captures:
                pointer = step.source["capture"][name]
                variables[name] = resolve_pointer(value, pointer)
                if variables[name] is MISSING:
                    raise Incomplete(
                        "capture_missing", f'Step {step.id}: The reply has no JSON value at "{pointer}".'
                    )
            variables |= step.set
            result.outcome = "passed"
        return None

    def _prepare(self, step: Step, variables: Mapping[str, Any]) -> Request:
        is_enabled = all(same(variables[name], value) for name, value in step.requires.items())
        if not (is_enabled and all(name in variables for name in step.references)):
            raise Incomplete("binding_error")
        try:
            _check_exact(step, variables)
            _check_operands(step, variables)
            parameters = step.source.get("parameters", {})
            return self._build(step, parameters, step.source.get("body", MISSING), variables)
        except ModelError as error:
            raise Incomplete("binding_error", f"Step {step.id}: {error}") from None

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
        try:
            self._build(step, {}, MISSING, {})
        except ModelError:
            return False
        return True

    def _build(
        self, step: Step, parameters: Mapping[str, Any], body: Any, variables: Mapping[str, Any]
    ) -> Request:
        return self._description.operation(step.operation_id).build(
            {name: bind(value, variables) for name, value in parameters.items()},
            bind(body, variables),
            body is not MISSING and step.source.get("negative", False),
            step_seed(self._seed, step),
        )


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
