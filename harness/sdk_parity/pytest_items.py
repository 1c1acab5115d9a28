"""A contract as pytest's tests: one for each operation, all on one set of runners."""

import hashlib
import os
import signal
import sqlite3
import tempfile
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NoReturn

import pytest
from click import unstyle

from .cli.options import to_repeat
from .contract.config import find_config, load_config
from .contract.files import shown
from .contract.fixtures import load_contract
from .driver.build import build_all
from .gate import Gate, start_gate
from .model.case import Case
from .model.errors import SetupError
from .model.sdk import Sdk
from .model.verdict import CaseResult
from .reports.terminal import case_report
from .reports.text import inert, inert_lines

_BATCH = 512
_BATCH_WITH_MAXFAIL = 16
_BUILD_WAIT_SECONDS = 24 * 3600


class ContractFile(pytest.File):
    def collect(self) -> Iterator["Operation"]:
        plugins, name = self.config.pluginmanager, f"parity:{self.path}"
        run = plugins.get_plugin(name)
        if run is None:
            try:
                run = Run(self.path, self.config)
            except SetupError as error:
                raise self.CollectError(_error_text(error)) from None
            plugins.register(run, name)
        for case in run.contract.cases:
            title = inert(case.name).replace("::", ":\\u003a")  # "::" would part a node id.
            # Given as text, the id is parsed as `--lf` parses it, which matters for a title with "[".
            yield Operation.from_parent(
                self, name=title, nodeid=f"{self.nodeid}::{title}", case=case, run=run
            )


class Operation(pytest.Item):
    def __init__(self, *, case: Case, run: "Run", **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.run = run

    def setup(self) -> None:
        if not self.config.getoption("setuponly", False):
            self.run.prepare(self)

    def runtest(self) -> None:
        self.run.report(self.case)

    def reportinfo(self) -> tuple[Path, int, str]:
        # pytest puts "::" for each dot of a title that ends the node id, so this one must not end it.
        return self.run.folder / self.case.scope.file, self.case.line - 1, f"[parity] {self.name}"


class Run:
    """One parity.toml in one pytest process. Its runners start with the first test that needs them.

    Cases run ahead of their tests in batches. A batch is over before pytest goes on, because a case
    left in flight would time out while another test, or a debugger, holds the thread that serves it.
    """

    def __init__(self, path: Path, config: pytest.Config) -> None:
        self.folder = Path.cwd()
        self._settings = load_config(path)
        self.contract = load_contract(self._settings)
        self.contract.require(self._settings)
        self._config = config
        self._repeat = to_repeat(None if _is_nearest(path) else Path(shown(path)), ())
        self._gate: Gate | None = None
        self._broken = False
        self._next: pytest.Item | None = None
        self._results: dict[str, CaseResult] = {}
        self._unreported: set[str] = set()
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)

    def prepare(self, item: Operation) -> None:
        if self._broken:
            _fail("error: not run, because the SDKs could not run. The first error has the cause.")
        if item.case.name in self._unreported:
            return
        cases = self._batch(item)
        try:
            # Stays set whatever stops the batch, which may have left cases in flight.
            self._broken = True
            self._gate = self._gate or self._start()
            with self._gate.masking_errors():
                self._results.update((each.case.name, each) for each in self._gate.verdicts(cases))
            self._broken = False
        except SetupError as error:
            self._cleanup.close()
            _fail(_error_text(error))
        self._unreported.update(case.name for case in cases)

    def report(self, case: Case) -> None:
        self._unreported.discard(case.name)
        result = self._results[case.name]
        if not result.ok:
            _fail(unstyle("\n".join(case_report(result, options=self._repeat))))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> None:
        self._next = nextitem

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> Generator[None, None, None]:
        try:
            return (yield)
        finally:
            if nextitem is None:
                self._finish()

    def _finish(self) -> None:
        """A request at exit belongs to no test, so it is an error in the last test's teardown."""
        gate, self._gate = self._gate, None
        if gate is None or self._broken:
            return
        try:
            with self._cleanup, gate.masking_errors():
                names = gate.pool.finish()
        except SetupError as error:
            _fail(_error_text(error))
        if names:
            tables = " and ".join(f"[sdk.{inert(name)}]" for name in sorted(names))
            _fail(
                f"error: a request was sent at exit, where no test could see it. Set `isolate = true` in "
                f"{tables}, so that it counts in the case that caused it."
            )

    def _batch(self, item: Operation) -> list[Case]:
        items: Sequence[pytest.Item | None] = item.session.items
        # An xdist worker holds every test, and knows only which one it is given next.
        items = [self._next] if hasattr(self._config, "workerinput") else items[items.index(item) :]
        cases = {
            each.case.name: each.case
            for each in (item, *items)
            if isinstance(each, Operation) and each.run is self and each.case.name not in self._unreported
            if each is item or not any(map(each.get_closest_marker, ("skip", "skipif", "xfail")))
        }
        return list(cases.values())[: _BATCH_WITH_MAXFAIL if self._config.getoption("maxfail") else _BATCH]

    def _start(self) -> Gate:
        # As an interrupt, a signal unwinds through the code that ends the runners.
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP")):
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, signal.default_int_handler)
                    self._cleanup.callback(signal.signal, number, signal.SIG_DFL)
        gate = start_gate(self._settings, lambda: self.contract, build=self._build)
        return self._cleanup.enter_context(gate)

    def _build(self, sdks: Sequence[Sdk], scratch: Path) -> None:
        """One xdist worker builds while the others wait: a second build would rewrite files in use."""
        worker = getattr(self._config, "workerinput", None)
        if worker is None or not any(sdk.build for sdk in sdks):
            build_all(sdks, scratch)
            return
        own = self._config.getoption("basetemp", None)
        shared = Path(own).parent if own else Path(tempfile.gettempdir())
        key = hashlib.sha256(os.fsencode(f"{worker['testrunuid']}{self._settings.path}")).hexdigest()
        # SQLite has the standard library's one file lock that is portable and ends with its holder.
        with closing(
            sqlite3.connect(shared / f"parity-build-{key[:16]}", timeout=_BUILD_WAIT_SECONDS)
        ) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if lock.execute("PRAGMA user_version").fetchone() == (0,):
                build_all(sdks, scratch)
                lock.execute("PRAGMA user_version = 1")
            lock.commit()


def _is_nearest(path: Path) -> bool:
    with suppress(SetupError):
        return find_config() == path
    return False


def _error_text(error: SetupError) -> str:
    return "error: " + "\n".join(inert_lines(str(error)))


def _fail(text: str) -> NoReturn:
    raise pytest.fail.Exception(text, pytrace=False) from None
