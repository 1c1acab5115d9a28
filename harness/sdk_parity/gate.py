"""The gate: cases in, verdicts out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .contract.config import Config, load_config
from .driver.build import build_all
from .driver.lane import Options
from .driver.pool import Build, Pool
from .model.case import Case
from .model.errors import RunnerError, SetupError
from .model.observation import Observation
from .model.values import ABSENT
from .model.verdict import CaseResult, CheckResult, Difference

if TYPE_CHECKING:
    from .contract.fixtures import Contract
    from .judge.secrets import Masker, Secrets

CLOCK_STEP_MS = 90_061_001
"""A day, an hour, a minute, a second and a millisecond: a rerun this far ahead changes any clock reading."""


class Gate:
    """A loaded contract and its running SDKs."""

    def __init__(self, config: Config, contract: "Contract", pool: Pool) -> None:
        self.config = config
        self.contract = contract
        self.pool = pool
        self.sdks = pool.sdks

    @cached_property
    def secrets(self) -> "Secrets":
        return _secrets(self.config, self.contract)

    def require_two_sdks(self, because: str) -> None:
        if len(self.sdks) < 2:
            raise SetupError(
                f"{because} compares SDKs with each other, and only {self.sdks[0].name} is selected."
            )

    def masking_errors(self) -> AbstractContextManager[None]:
        """For a caller that handles errors while the gate is open."""
        return _masking_errors(lambda: self.secrets)

    def verdicts(self, cases: Sequence[Case], *, exchanges: bool = False) -> Iterator[CaseResult]:
        """Each case's result as it comes. A late request can still fail it: see `check`."""
        from .judge.verdicts import judge

        if agreeing := next((case for case in cases if case.expect and case.expect.needs_agreement), None):
            self.require_two_sdks(f'{agreeing.scope.file}:{agreeing.line}: "$agree"')
        for case, observed in self.pool.run(cases):
            result = judge(case, self.sdks, observed)
            yield (
                result
                if result.status == "pass" and not exchanges
                else self.shown(result, observed, exchanges)
            )

    def check(
        self, cases: Sequence[Case], *, exchanges: bool = False, advance: Callable[[], None] = lambda: None
    ) -> CheckResult:
        if not cases:
            raise SetupError("no operation is selected, so nothing would be checked.")
        results = {}
        for result in self.verdicts(cases, exchanges=exchanges):
            results[result.case.name] = result
            advance()
        self.charge_late_requests(results)
        return CheckResult(tuple(sdk.name for sdk in self.sdks), list(results.values()))

    def masker(self, case: Case, *runs: Mapping[str, Observation], fakes: object = None) -> "Masker":
        """Masks every secret that an SDK let out in this case. `fakes` are values that we made up."""
        from .judge.wire import describe_request

        return (self.secrets.knowing(fakes) if fakes else self.secrets).masker(
            [
                [
                    [describe_request(request, case) for request in seen.requests],
                    [{name: value} for request in seen.requests for name, value in request.headers],
                    [seen.result, seen.output, seen.problem],
                    seen.error and [seen.error.message, seen.error.fields],
                ]
                for observed in runs
                for seen in observed.values()
            ]
        )

    def shown(
        self, result: CaseResult, observed: Mapping[str, Observation], exchanges: bool = False
    ) -> CaseResult:
        """The result as it may be shown."""
        from .judge.agreement import describe_exchanges

        verdicts = dict(result.verdicts)
        if exchanges:
            for name, exchange in describe_exchanges(result.case, self.sdks, observed).items():
                verdicts[name] = verdicts[name]._replace(exchange=exchange, output=observed[name].output)
        masker = self.masker(result.case, observed)
        return result._replace(verdicts={name: masker.verdict(each) for name, each in verdicts.items()})

    def charge_late_requests(self, results: dict[str, CaseResult]) -> None:
        """Fails those of `results` whose case has sent a request since it was over."""
        from .judge.wire import describe_request

        for name, sdk, request in self.pool.late_requests():
            if name not in results:
                continue
            result = results[name]
            case, verdict = result.case, result.verdicts[sdk]
            at = f"/wire/{len(case.expected_requests)}"
            late = Difference(at, ABSENT, describe_request(request, case), "sent too late")
            verdict = verdict._replace(
                status="error" if verdict.status == "error" else "fail",
                message="sent a request after the call and its grace period were over",
                differences=(*verdict.differences, self.secrets.masker(late.actual).difference(late)),
            )
            results[name] = CaseResult(case, {**result.verdicts, sdk: verdict})


def open_gate(
    config: Path | None = None,
    *,
    fixtures: Sequence[Path] = (),
    sdks: Sequence[str] = (),
    timeout: float = 10,
    debug: bool = False,
) -> AbstractContextManager[Gate]:
    settings = load_config(config)

    def load() -> "Contract":
        from .contract.fixtures import load_contract

        return load_contract(settings, fixtures)

    return start_gate(settings, load, sdks=sdks, timeout=timeout, debug=debug)


@contextmanager
def start_gate(
    settings: Config,
    load: Callable[[], "Contract"],
    *,
    sdks: Sequence[str] = (),
    timeout: float = 10,
    debug: bool = False,
    build: Build = build_all,
) -> Iterator[Gate]:
    """Builds and starts the SDKs, and loads the contract while they start."""
    contract = None
    with (
        _masking_errors(lambda: _secrets(settings, contract)),
        Pool(settings.select(sdks), Options(timeout, debug), build) as pool,
    ):
        contract = load()
        yield Gate(settings, contract, pool)


def _secrets(settings: Config, contract: "Contract | None") -> "Secrets":
    from .contract.variables import variables_around
    from .judge.secrets import Secrets

    given = (sdk.env for sdk in settings.sdks)
    return Secrets(contract.data if contract else [], given, variables_around(settings))


@contextmanager
def _masking_errors(secrets: Callable[[], "Secrets"]) -> Iterator[None]:
    try:
        yield
    except RunnerError as error:
        raise SetupError(secrets().masker(str(error)).text(str(error))) from None
