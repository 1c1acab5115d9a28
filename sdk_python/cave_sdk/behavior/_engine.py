"""`BehaviorEngine`: checks all input and permissions, then lets the search drive the service."""

import contextlib
import os
from collections.abc import Callable, Generator
from typing import Any, Literal, TypeVar

from .. import _arguments as check
from .. import _urls
from ._deadline import Deadline
from ._description import Description
from ._errors import Incomplete, ModelError
from ._execution import Execution, StepResult
from ._grants import TOKEN_VARIABLE, check_run, check_writes, may_repeat
from ._model import read_model
from ._options import read_options
from ._planning import plan_path
from ._private_file import check_destination, write_private
from ._report import History, plan_report, run_report
from ._search import Outcome, Settings, search
from ._service import ResetHook, Service
from ._values import MISSING
from ._verdicts import check_reset
from ._witness import witness_text

Question = TypeVar("Question")
Answer = TypeVar("Answer")
T = TypeVar("T")
Resetter = Callable[[Service], None]


class BehaviorEngine:
    """Tests a service against state models. `spec` is its OpenAPI description: parsed, or JSON or YAML text.

    A number that is `None` has its default.
    """

    def __init__(self, spec: object) -> None:
        self._description = Description(spec)

    def plan(
        self,
        model: object,
        steps: int | None = None,
        seed: int | None = None,
        check_permissions: bool = False,
        *,
        allow_reset: bool = False,
        allow_write: bool = False,
        shrink_write: bool = False,
        allow_remote: bool = False,
        **unknown: object,
    ) -> dict[str, Any]:
        """The first path that `run` would take. It sends nothing and grants nothing.

        With `check_permissions`, a model that writes is refused unless `allow_write` is given.
        """
        options = read_options(
            unknown,
            allow_reset=allow_reset,
            allow_write=allow_write,
            shrink_write=shrink_write,
            allow_remote=allow_remote,
            check_permissions=check_permissions,
            seed=seed,
            steps=steps,
        )
        checked = read_model(model, self._description)
        plan = plan_path(checked, options.steps, options.seed)
        try:
            with Deadline(options.total_timeout_ms):
                Execution(checked, self._description, options.seed).rehearse(plan.path)
        except Incomplete as error:
            raise ModelError(f"Gave up on the model's inputs. {error.detail}") from None
        if options.check_permissions:
            check_writes(checked, options)
        return plan_report(checked, options, plan)

    def run(
        self,
        base: str,
        model: object,
        reset: str | ResetHook | None = None,
        *,
        allow_reset: bool = False,
        allow_write: bool = False,
        shrink_write: bool = False,
        allow_remote: bool = False,
        seed: int | None = None,
        steps: int | None = None,
        paths: int | None = None,
        shrink_budget: int | None = None,
        timeout_ms: int | None = None,
        total_timeout_ms: int | None = None,
        save_repro: str | os.PathLike[str] | None = None,
        **unknown: object,
    ) -> dict[str, Any]:
        """Runs the model against `base`. The report's `outcome` is `passed`, `defect` or `incomplete`.

        `reset` is an operation id, or a hook that takes its deadline as a `time.monotonic()` value and
        returns `True`. The hook is called on another thread, and has `timeout_ms` to finish.
        """
        options = read_options(
            unknown,
            allow_reset=allow_reset,
            allow_write=allow_write,
            shrink_write=shrink_write,
            allow_remote=allow_remote,
            seed=seed,
            steps=steps,
            paths=paths,
            shrink_budget=shrink_budget,
            timeout_ms=timeout_ms,
            total_timeout_ms=total_timeout_ms,
        )
        base = _urls.base_url(base, "base")
        token = check.trim(check.header_value(os.environ.get(TOKEN_VARIABLE, ""), TOKEN_VARIABLE))
        checked = read_model(model, self._description)
        first = plan_path(checked, options.steps, options.seed).path
        if not first:
            raise ModelError("No transition is enabled in the initial state, so nothing would be tested.")
        execution = Execution(checked, self._description, options.seed)
        history = History()
        settings = Settings(
            options.seed, options.steps, options.paths, options.shrink_budget, may_repeat(checked, options)
        )
        with Deadline(options.total_timeout_ms) as deadline:
            try:
                execution.rehearse(first)
                resets = self._resetter(reset, options.seed)
            except Incomplete as error:
                resets = _raising(error)
            check_run(checked, base, bool(token), options)
            destination = None if save_repro is None else check_destination(save_repro, "The witness")
            with contextlib.closing(Service(base, token, options.timeout_ms, deadline)) as service:
                finding = _drive(
                    search(checked, settings),
                    lambda path: _attempt(path, execution, service, resets, history),
                )
        saved = False
        if destination is not None and finding.failure is not None:
            text = witness_text(checked, self._description, finding.witness, options.seed)
            saved = text is not None and write_private(destination, text)
        return run_report(checked, options, finding, history, saved)

    def _resetter(self, reset: str | ResetHook | None, seed: int) -> Resetter:
        if callable(reset):
            return lambda service: service.call(reset)
        if not isinstance(reset, str):
            raise check.refusal("reset", "an operation id or a function", reset)
        operation = self._description.operation(reset)
        operation.check_inputs([], False, None, False)
        request = operation.build({}, MISSING, False, seed)
        return lambda service: check_reset(operation, service.send(request))


def _raising(error: Incomplete) -> Resetter:
    """Ends a run that was cut short before its first request."""

    def resets(_service: Service) -> None:
        raise error

    return resets


def _attempt(
    path: tuple[int, ...],
    execution: Execution,
    service: Service,
    resets: Resetter,
    history: History,
) -> Outcome:
    results: list[StepResult] = []
    try:
        resets(service)
        failed = _drive(execution.run(path, results), service.send)
    except Incomplete as error:
        history.interruption = error
        outcome = Outcome("incomplete", len(results), reason=error.reason)
    else:
        fingerprint = failed.fingerprint if failed else None
        kind: Literal["failed", "passed"] = "failed" if failed else "passed"
        outcome = Outcome(kind, len(results), fingerprint, check=failed, status=results[-1].status)
    history.add(path, outcome, results)
    return outcome


def _drive(asking: Generator[Question, Answer, T], answer: Callable[[Question], Answer]) -> T:
    try:
        question = next(asking)
        while True:
            question = asking.send(answer(question))
    except StopIteration as stop:
        result: T = stop.value
        return result
