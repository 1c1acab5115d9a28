"""The commands as functions. They print nothing: drift is in the result, and `SetupError` is raised."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from . import selection
from .gate import Gate, open_gate
from .model.errors import SetupError
from .model.values import ABSENT
from .model.verdict import CaseResult, CheckResult, Difference, Verdict

if TYPE_CHECKING:
    from .accept.acceptor import Acceptance
    from .fuzz.findings import FuzzResult
    from .record.recorder import RecordResult
    from .surface.survey import Survey

__all__ = [
    "ABSENT",
    "Acceptance",
    "CaseResult",
    "CheckResult",
    "Difference",
    "FuzzResult",
    "RecordResult",
    "SetupError",
    "Survey",
    "Verdict",
    "accept",
    "check",
    "fuzz",
    "init",
    "record",
    "surface",
]

_Path = str | os.PathLike[str]
_Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]
_LAZY = {
    "Acceptance": ".accept.acceptor",
    "FuzzResult": ".fuzz.findings",
    "RecordResult": ".record.recorder",
    "Survey": ".surface.survey",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name], __package__), name)


def check(
    config: _Path | None = None,
    *,
    fixtures: Sequence[_Path] = (),
    sdks: Sequence[str] = (),
    names: Sequence[str] = (),
    causes: Sequence[str] = (),
    timeout: float = 10,
    shard: tuple[int, int] = (1, 1),
    exchanges: bool = False,
    debug: bool = False,
    progress: _Progress | None = None,
) -> CheckResult:
    """Runs every operation in every SDK, and compares with the contract.

    `progress` is called with the number of cases, and entered for a function to call after each one.
    """
    index, count = shard
    if not 1 <= index <= count:
        raise SetupError(f"shard is {shard}. It must be (I, N), with I from 1 to N, such as (2, 4).")
    with _open(config, fixtures, sdks, names, timeout, debug, causes=causes) as gate:
        gate.contract.require(gate.config)
        cases = gate.contract.select(names)[index - 1 :: count]
        with progress(len(cases)) if progress else nullcontext(lambda: None) as advance:
            result = gate.check(cases, exchanges=exchanges, advance=advance)
    result = result._replace(partial=selection.left_out(gate, names, shard))
    return selection.narrowed_check(result, causes) if causes else result


def record(
    config: _Path | None = None,
    *,
    fixtures: Sequence[_Path] = (),
    sdks: Sequence[str] = (),
    names: Sequence[str] = (),
    causes: Sequence[str] = (),
    timeout: float = 10,
    update: bool = False,
) -> RecordResult:
    """Writes `expect` for operations without one, where all SDKs agree."""
    with _open(config, fixtures, sdks, names, timeout, causes=causes) as gate:
        from .record import recorder

        cases = gate.contract.select(names)
        recorded = [case for case in cases if case.expect is not None] if causes and update else []
        outdated = selection.found_in(gate.check(recorded))[0] if recorded else []
        result = recorder.draft(gate, cases, update=update)._replace(partial=selection.left_out(gate, names))
        if causes:
            result = selection.narrowed_record(result, causes, outdated)
        return recorder.write(gate, result, list(map(Path, fixtures)))


def fuzz(
    config: _Path | None = None,
    *,
    fixtures: Sequence[_Path] = (),
    sdks: Sequence[str] = (),
    names: Sequence[str] = (),
    causes: Sequence[str] = (),
    timeout: float = 10,
    seed: int = 0,
    seconds: float = 0,
    save: _Path | None = None,
) -> FuzzResult:
    """Looks for inputs and replies on which the SDKs disagree."""
    with _open(config, fixtures, sdks, names, timeout, causes=causes) as gate:
        from .fuzz import fuzzer, saving

        result = fuzzer.fuzz(
            gate, gate.contract.select(names), seed=seed, seconds=seconds, whole=not fixtures
        )
    result = result._replace(partial=selection.left_out(gate, names))
    if causes:
        result = selection.narrowed_fuzz(result, causes)
    if save is not None and result.findings:
        return result._replace(saved=saving.save_findings(gate, result.findings, Path(save)))
    return result


def surface(
    config: _Path | None = None,
    *,
    fixtures: Sequence[_Path] = (),
    sdks: Sequence[str] = (),
    causes: Sequence[str] = (),
    timeout: float = 10,
) -> Survey:
    """Finds public methods that an SDK lacks, or that no operation reaches."""
    with _open(config, fixtures, sdks, (), timeout, causes=causes) as gate:
        from .surface.survey import survey

        gate.contract.require(gate.config)
        result = survey(gate)._replace(partial=selection.left_out(gate))
    return selection.narrowed_survey(result, causes) if causes else result


def accept(
    config: _Path | None = None,
    *,
    jobs: Sequence[str] = (),
    fixtures: Sequence[_Path] = (),
    timeout: float = 10,
    causes: Sequence[str] = (),
    reason: str | None = None,
    reference: str | None = None,
    prune: bool = False,
) -> Acceptance:
    """Makes the jobs green on today's drift: "check", "surface" and "fuzz", or all three."""
    from .accept import acceptor

    if isinstance(jobs, str) or not set(jobs) <= set(acceptor.JOBS):
        raise SetupError(f"jobs is {jobs!r}. It must be a list of some of {', '.join(acceptor.JOBS)}.")
    if reason is not None and not reason.strip():
        raise SetupError("the reason is empty. Say why the drift is accepted.")
    if fixtures and set(jobs) != {"check"}:
        raise SetupError(
            "surface and fuzz are accepted for the whole contract. With --fixtures, name only check."
        )
    wishes = acceptor.Wishes(causes, reason or acceptor.REASON, reference, prune)
    with _open(config, fixtures, (), (), timeout) as gate:
        return acceptor.accept(gate, list(map(Path, fixtures)), jobs or acceptor.JOBS, wishes)


def init(project: _Path = ".") -> list[Path]:
    """Writes a `parity/` folder in the project, and returns the files. Overwrites nothing."""
    from .scaffold.folder import scaffold

    return scaffold(Path(project))


def _open(
    config: _Path | None,
    fixtures: Sequence[_Path],
    sdks: Sequence[str],
    names: Sequence[str],
    timeout: float,
    debug: bool = False,
    *,
    causes: Sequence[str] = (),
) -> AbstractContextManager[Gate]:
    for option, value in {"fixtures": fixtures, "sdks": sdks, "names": names, "causes": causes}.items():
        if isinstance(value, str | os.PathLike):
            raise SetupError(f"{option} must be a list, such as [{os.fspath(value)!r}].")
    if not timeout > 0:
        raise SetupError(f"timeout is {timeout}. It must be more than 0 seconds.")
    path = None if config is None else Path(config)
    return open_gate(path, fixtures=list(map(Path, fixtures)), sdks=sdks, timeout=timeout, debug=debug)
