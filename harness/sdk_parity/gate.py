"""The gate: cases in, verdicts out."""

import itertools
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .contract.config import Config, load_config
from .driver.build import build_all
from .driver.lane import Options
from .driver.pool import Build, Pool, Ticket
from .model.case import Case
from .model.dump import plain
from .model.errors import RunnerError, SetupError
from .model.observation import Observation, Observed
from .model.verdict import CaseResult, CheckResult

if TYPE_CHECKING:
    from .contract.fixtures import Contract
    from .judge.modes import Manner
    from .judge.secrets import Masker, Secrets

_Result = TypeVar("_Result")
_RERUN_LAG = 1024


class Gate:
    """A loaded contract and its running SDKs."""

    def __init__(self, config: Config, contract: "Contract", pool: Pool) -> None:
        self.config = config
        self.contract = contract
        self.pool = pool
        self.sdks = config.select([sdk.name for sdk in pool.sdks])
        self.manners: dict[str, Counter[Manner]] = defaultdict(Counter)
        """How each SDK's calls have gone so far."""

    @cached_property
    def secrets(self) -> "Secrets":
        return _secrets(self.config, self.contract)

    def reloaded(self, fixtures: Sequence[Path] = ()) -> "Gate":
        """The same running SDKs, under the files as they are now."""
        from .contract.fixtures import load_contract

        config = load_config(self.config.path)
        gate = Gate(config, load_contract(config, fixtures), self.pool)
        gate.manners = self.manners
        return gate

    def require_two_sdks(self, because: str) -> None:
        if len(self.sdks) < 2:
            raise SetupError(
                f"{because} compares SDKs with each other, and only {self.sdks[0].name} is selected."
            )

    def masking_errors(self) -> AbstractContextManager[None]:
        """For a caller that handles errors while the gate is open."""
        return _masking_errors(lambda: self.secrets)

    def observe(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Observed]]:
        """What every SDK does in each case, with the bounds of any jitter."""
        from .judge.timeline import has_waited

        waiting: deque[tuple[Case, Observed, list[Ticket]]] = deque()
        for case, observed in self.pool.run(cases):
            wanted = bool(case.expect and case.expect.jitter)
            jitters = any(seen.drew and (wanted or has_waited(seen)) for seen in observed.values())
            waiting.append((case, observed, self._at_bounds(case) if jitters else []))
            # The reruns queue behind the cases that are under way, so asking at once would stall them.
            while waiting and (not waiting[0][2] or len(waiting) > _RERUN_LAG):
                yield self._with_bounds(*waiting.popleft())
        yield from itertools.starmap(self._with_bounds, waiting)

    def measured(self, case: Case, observed: Observed) -> Observed:
        """The observations with the bounds of their random numbers, whether or not the case waits."""
        return next(self.all_measured([(case, observed)]))

    def all_measured(self, runs: Iterable[tuple[Case, Observed]]) -> Iterator[Observed]:
        waiting = []
        for case, observed in runs:
            unmeasured = any(seen.drew and seen.bounds is None for seen in observed.values())
            waiting.append((case, observed, self._at_bounds(case) if unmeasured else []))
        return (self._with_bounds(*each)[1] for each in waiting)

    def _at_bounds(self, case: Case) -> list[Ticket]:
        return [self.pool.submit(case._replace(draw=0)), self.pool.submit(case._replace(draw=1))]

    def _with_bounds(self, case: Case, observed: Observed, tickets: list[Ticket]) -> tuple[Case, Observed]:
        if not tickets:
            return case, observed
        low, high = map(self.pool.result, tickets)
        return case, {
            name: seen._replace(bounds=(low[name], high[name])) if seen.drew else seen
            for name, seen in observed.items()
        }

    def with_exits(self, job: Callable[[], _Result]) -> _Result:
        """Does a job. If an SDK sends a request as it exits, only a process for each case tells whose."""
        result = job()
        if senders := self.pool.finish():
            self.pool.isolate(senders)
            return job()
        return result

    def verdicts(
        self, cases: Sequence[Case], *, exchanges: bool = False, advance: Callable[[], None] = lambda: None
    ) -> list[CaseResult]:
        from .checking import Checker

        if agreeing := next((case for case in cases if case.expect and case.expect.needs_agreement), None):
            self.require_two_sdks(f'{agreeing.scope.file}:{agreeing.line}: "$agree"')
        checker = Checker(self.pool, self.sdks, self.manners, partial(self.shown, exchanges=exchanges))
        times = [time.perf_counter()]
        for case, observed in self.observe(cases):
            checker.take(case, observed)
            times.append(time.perf_counter())
            advance()
        spans = zip(checker.results(), itertools.pairwise(times), strict=True)
        return [result._replace(seconds=end - start) for result, (start, end) in spans]

    def check(
        self, cases: Sequence[Case], *, exchanges: bool = False, advance: Callable[[], None] = lambda: None
    ) -> CheckResult:
        if not cases:
            raise SetupError("no operation is selected, so nothing would be checked.")
        results = self.with_exits(lambda: self.verdicts(cases, exchanges=exchanges, advance=advance))
        return CheckResult(tuple(sdk.name for sdk in self.sdks), results)

    def masker(self, case: Case, *runs: Mapping[str, Observation], fakes: object = None) -> "Masker":
        """Masks every secret that an SDK let out in this case. `fakes` are values that we made up."""
        from .judge.wire import describe_request

        return (self.secrets.knowing(fakes) if fakes else self.secrets).masker(
            [
                [
                    [describe_request(request, case) for request in seen.requests],
                    [{name: value} for request in seen.requests for name, value in request.headers],
                    [seen.output, seen.problem],
                    [plain(each.result) for each in seen.outcomes],
                    [
                        [each.error.message, plain(dict(each.error.fields))]
                        for each in seen.outcomes
                        if each.error
                    ],
                ]
                for observed in runs
                for seen in observed.values()
            ]
        )

    def shown(
        self, result: CaseResult, observed: Mapping[str, Observation], exchanges: bool = False
    ) -> CaseResult:
        """The result as it may be shown."""
        if result.status == "pass" and not exchanges:
            return result
        from .judge.exchanges import describe_exchanges

        verdicts = dict(result.verdicts)
        if exchanges:
            for name, exchange in describe_exchanges(result.case, self.sdks, observed).items():
                verdicts[name] = verdicts[name]._replace(exchange=exchange, output=observed[name].output)
        masker = self.masker(result.case, observed)
        return result._replace(verdicts={name: masker.verdict(each) for name, each in verdicts.items()})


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
