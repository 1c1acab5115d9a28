"""Narrows a result to the causes that were asked for, and says how a run was partial."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .model.errors import SetupError, suggest

if TYPE_CHECKING:
    from .fuzz.findings import FuzzResult
    from .gate import Gate
    from .model.cause import Cause
    from .model.verdict import CheckResult
    from .record.recorder import RecordResult
    from .surface.survey import Survey


def left_out(gate: Gate, names: Sequence[str] = (), shard: tuple[int, int] = (1, 1)) -> str:
    """What `-k`, `--shard` and `--sdk` leave out, in words. Empty if they leave out nothing."""
    index, count = shard
    parts = []
    taken, total = len(gate.contract.select(names)[index - 1 :: count]), len(gate.contract.cases)
    if taken < total:
        options = [f"-k {name}" for name in names] + [f"--shard {index}/{count}"] * (count > 1)
        parts.append(f"{taken} of {total} operations ({' '.join(options)})")
    running = {sdk.name for sdk in gate.sdks}
    if idle := [sdk.name for sdk in gate.config.sdks if sdk.name not in running]:
        parts.append(f"without {', '.join(idle)} (--sdk)")
    return "; ".join(parts)


def found_in(result: CheckResult) -> tuple[list[Cause], list[Cause]]:
    """Its causes: those that are red, and those that are accepted."""
    drifting = [each for each in result.cases if each.status != "pass"]
    if not drifting:
        return [], []
    from .judge.causes import accepted_of, causes_of

    return _among(causes_of(drifting), result.selected), _among(accepted_of(drifting), result.selected)


def narrowed_check(result: CheckResult, ids: Sequence[str]) -> CheckResult:
    causes, accepted = found_in(result)
    names = _cases_of(ids, [*causes, *accepted])
    return result._replace(
        cases=[each for each in result.cases if each.case.name in names],
        partial=_only(result.partial, ids, causes),
        selected=tuple(ids),
        red_elsewhere=any(not each.ok and each.case.name not in names for each in result.cases),
    )


def narrowed_record(result: RecordResult, ids: Sequence[str], outdated: Sequence[Cause]) -> RecordResult:
    """`outdated` are the causes that `check` gives for the cases to update."""
    names = _cases_of(ids, [*result.causes, *result.accepted, *outdated])
    to_update = {name for cause in _among(outdated, ids) for name in cause.cases}
    in_the_way = [cause.id for cause in result.causes if not to_update.isdisjoint(cause.cases)]
    selected = tuple(dict.fromkeys([*ids, *in_the_way]))
    return result._replace(
        cases=[each for each in result.cases if each.case.name in names],
        ignore_headers={},
        partial=_only(result.partial, selected, result.causes) + "; no other case was written",
        selected=selected,
        red_elsewhere=any(each.status == "refused" and each.case.name not in names for each in result.cases),
    )


def narrowed_fuzz(result: FuzzResult, ids: Sequence[str]) -> FuzzResult:
    _require(ids, [*result.causes, *result.accepted])
    return result._replace(
        findings=[each for each in result.findings if each.cause in ids],
        warnings=[],
        causes=_among(result.causes, ids),
        accepted=_among(result.accepted, ids),
        partial=_only(result.partial, ids, result.causes),
        selected=tuple(ids),
        red_elsewhere=any(each.cause not in ids for each in result.findings),
    )


def narrowed_survey(survey: Survey, ids: Sequence[str]) -> Survey:
    _require(ids, [*survey.causes, *survey.accepted_causes])
    return survey.only(ids)._replace(partial=_only(survey.partial, ids, survey.causes))


def _among(causes: Sequence[Cause], ids: Sequence[str]) -> list[Cause]:
    return [cause for cause in causes if not ids or cause.id in ids]


def _cases_of(ids: Sequence[str], causes: Sequence[Cause]) -> set[str]:
    _require(ids, causes)
    return {name for cause in _among(causes, ids) for name in cause.cases}


def _require(ids: Sequence[str], causes: Sequence[Cause]) -> None:
    found = {cause.id for cause in causes}
    for each in ids:
        if each not in found:
            raise SetupError(
                f'this run has no cause "{each}".{suggest(each, found) or " It has none at all."}'
            )


def _only(partial: str, ids: Sequence[str], red: Sequence[Cause]) -> str:
    words = f"only {', '.join(ids)} (--cause)"
    if others := sum(cause.id not in ids for cause in red):
        words += f", which leaves out {others} red cause{'s' * (others > 1)}"
    return f"{partial}; {words}" if partial else words
