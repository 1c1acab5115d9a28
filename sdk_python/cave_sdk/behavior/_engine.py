"""`BehaviorEngine`: checks all input and permissions, then lets the search drive the service."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

from .. import _arguments as check
from .. import _urls
from ._credentials import TOKEN_VARIABLE, Credentials, read_credentials
from ._deadline import Deadline
from ._description import Description, Route
from ._errors import Incomplete, ModelError
from ._execution import Execution
from ._explanation import explain as explanation
from ._grants import check_host, check_reset_grant, check_writes, may_repeat
from ._model import Model, read_model
from ._options import read_options
from ._planning import plan_path
from ._private_file import check_destination, write_private
from ._probing import NAME, ROUNDS, Prober, Trial
from ._reachability import check_reachable
from ._report import plan_report, run_report
from ._resets import raising, resetter
from ._search import Outcome, Settings, search
from ._service import ResetHook, Service
from ._session import Session, drive
from ._trimming import leaves
from ._witness import witness_text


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
        checked = self._read(model)
        plan = plan_path(checked, options.steps, options.seed)
        try:
            with Deadline(options.total_timeout_ms):
                Execution(checked, self._description, options.seed, Credentials(), ()).rehearse(plan.path)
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
        reset_command: str | None = None,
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
        time: float | None = None,
        waive: Sequence[str] | None = None,
        auth: str | None = None,
        explain: bool = False,
        save_repro: str | os.PathLike[str] | None = None,
        **unknown: object,
    ) -> dict[str, Any]:
        """Runs the model against `base`. The report's `outcome` is `passed`, `defect` or `incomplete`.

        `reset` is an operation id, or a hook that takes its deadline as a `time.monotonic()` value and
        returns `True`. The hook is called on another thread, and has `timeout_ms` to finish.
        `reset_command` is a line for the shell, in its place.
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
            time=time,
            waive=waive,
            explain=explain,
        )
        url = self._url(base)
        credentials = read_credentials(os.environ.get(TOKEN_VARIABLE, ""), auth)
        checked = self._read(model)
        first = plan_path(checked, options.steps, options.seed).path
        execution = Execution(checked, self._description, options.seed, credentials, options.waive)
        repeats = may_repeat(checked, options)
        with Deadline(options.total_timeout_ms) as deadline:
            resets = resetter(reset, reset_command, self._description, credentials, options)
            try:
                execution.rehearse(first)
            except Incomplete as error:
                resets = raising(error)
            check_reset_grant(options)
            check_writes(checked, options)
            check_host(url, bool(credentials.token), checked.steps, options)
            destination = check.optional(check_destination, save_repro, "The witness")
            with contextlib.closing(Service(url, options.timeout_ms, deadline)) as service:
                session = Session(service, resets, options.time)
                has_time = None if options.time is None else session.has_time
                settings = Settings(
                    options.seed, options.steps, options.paths, options.shrink_budget, repeats, has_time
                )
                finding = drive(search(checked, settings), lambda path: session.attempt(execution, path))
        saved = self._save(destination, checked, finding.witness, options.seed)
        ids = [step.id for step in checked.steps]
        report = run_report(
            checked.name, ids, options, finding, session.history, repeats=repeats, saved=saved
        )
        if options.explain and not finding.complete:
            trace = session.history.shown(finding)
            report["explanation"] = explanation(trace, checked.steps, self._description, credentials)
        return report

    def probe(
        self,
        base: str,
        reset: str | ResetHook | None = None,
        *,
        reset_command: str | None = None,
        only: Sequence[str] | None = None,
        skip: Sequence[str] | None = None,
        allow_reset: bool = False,
        allow_write: bool = False,
        shrink_write: bool = False,
        allow_remote: bool = False,
        seed: int | None = None,
        paths: int | None = None,
        shrink_budget: int | None = None,
        timeout_ms: int | None = None,
        total_timeout_ms: int | None = None,
        time: float | None = None,
        waive: Sequence[str] | None = None,
        auth: str | None = None,
        explain: bool = False,
        save_repro: str | os.PathLike[str] | None = None,
        **unknown: object,
    ) -> dict[str, Any]:
        """Sends each operation up to `paths` generated requests, and reports as `run` does.

        A reset is optional. Without `allow_write`, the operations that write are skipped.
        """
        options = read_options(
            unknown,
            allow_reset=allow_reset,
            allow_write=allow_write,
            shrink_write=shrink_write,
            allow_remote=allow_remote,
            seed=seed,
            paths=ROUNDS if paths is None and time is None else paths,
            shrink_budget=shrink_budget,
            timeout_ms=timeout_ms,
            total_timeout_ms=total_timeout_ms,
            time=time,
            waive=waive,
            explain=explain,
        )
        url = self._url(base)
        credentials = read_credentials(os.environ.get(TOKEN_VARIABLE, ""), auth)
        has_reset = reset is not None or reset_command is not None
        prober = Prober(self._description, options, self._routes(only, skip, reset), has_reset)
        for target in prober.targets:
            credentials.slot(target.operation, (), ())
        with Deadline(options.total_timeout_ms) as deadline:
            resets = None
            if has_reset:
                resets = resetter(reset, reset_command, self._description, credentials, options)
                check_reset_grant(options)
            check_host(url, bool(credentials.token), (), options)
            destination = check.optional(check_destination, save_repro, "The witness")
            with contextlib.closing(Service(url, options.timeout_ms, deadline)) as service:
                session = Session(service, resets, options.time)

                def send(trial: Trial) -> Outcome:
                    execution = Execution(
                        trial.model, self._description, options.seed, credentials, options.waive
                    )
                    outcome = session.attempt(execution, (0,), reset=trial.reset)
                    if outcome.reason == "auth_failed":
                        session.history.interruption = None
                    return outcome

                try:
                    drive(prober.probe(session.has_time), send)
                except Incomplete as error:
                    session.history.interruption = error
        finding, history = prober.finding, session.history
        history.interruption = prober.finish(history.interruption)
        saved = prober.witness is not None and self._save(destination, prober.witness, (0,), options.seed)
        report = run_report(NAME, prober.ids, options, finding, history, repeats=True, saved=saved)
        report["skipped"] = [
            {"id": id, "reason": prober.skipped[id]} for id in prober.ids if id in prober.skipped
        ]
        report["witness_inputs"] = leaves(prober.inputs)
        if options.explain and not finding.complete:
            report["explanation"] = explanation(history.shown(finding), (), self._description, credentials)
        return report

    def _read(self, model: object) -> Model:
        checked = read_model(model, self._description)
        check_reachable(checked)
        return checked

    def _url(self, base: object) -> str:
        """Swagger's `basePath` counts if the URL has no path of its own."""
        url = _urls.base_url(base, "base")
        if url.count("/") > 2:
            return url
        return _urls.base_url(url + self._description.base_path, "base, with the description's basePath,")

    def _routes(self, only: object, skip: object, reset: object) -> list[Route]:
        def labels(names: object, option: str) -> list[str]:
            listed = check.optional(check.sequence, names, option) or []
            return [
                self._description.route(check.string(name, f"Each name in {option}")).label for name in listed
            ]

        wanted = labels(only, "only")
        unwanted = labels(skip, "skip") + labels([reset] if isinstance(reset, str) else [], "reset")
        routes = [route for route in self._description.routes if route.label not in unwanted]
        return [route for route in routes if route.label in wanted or not wanted]

    def _save(self, destination: str | None, model: Model, witness: tuple[int, ...], seed: int) -> bool:
        if destination is None or not witness:
            return False
        text = witness_text(model, self._description, witness, seed)
        return text is not None and write_private(destination, text)
