"""What a run of the fuzzer gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..gate import Gate
from ..judge.credentials import at_credential
from ..judge.exchanges import describe_exchanges
from ..model.case import Case
from ..model.cause import Cause
from ..model.observation import Observed
from . import ids
from .changes import as_operation, changed
from .hits import Hit
from .seeds import sdks_in
from .warnings import SharedFault


class Sample(NamedTuple):
    """One run of a finding as it was, with its ids."""

    values: dict[str, Any]
    observed: dict[str, dict[str, Any]]
    places: tuple[str, ...]
    """Wherever the SDKs part."""
    compared: tuple[str, ...]
    """The places of the ids that `values` only says are the same, or not."""


class Finding(NamedTuple):
    seed: Case
    case: Case
    """The seed with its changes."""
    changes: tuple[tuple[str, str], ...]
    """Each changed place with its new value, in words."""
    kind: str
    at: str
    values: dict[str, Any]
    """What each SDK has at that place."""
    observed: dict[str, dict[str, Any]]
    operation: dict[str, Any]
    similar: int
    """How many more hits seem to have this cause."""
    calls: tuple[str, ...]
    sample: Sample
    cause: str = ""
    """Its id."""
    is_trouble: bool = False
    """An SDK crashed or did not run."""


class FuzzResult(NamedTuple):
    sdks: tuple[str, ...]
    tried: int
    unswept: int
    findings: list[Finding]
    warnings: list[SharedFault]
    saved: int = 0
    """How many findings were new to the file that they were saved in."""
    causes: Sequence[Cause] = ()
    accepted: Sequence[Cause] = ()
    """Those in `[fuzz.accepted]`. They have no findings."""
    stale: Sequence[str] = ()
    """The ids in `[fuzz.accepted]` that a full run did not find."""
    partial: str = ""
    """How the run was partial, in words."""
    selected: tuple[str, ...] = ()
    """The ids of the causes that were asked for. Only their findings are here."""
    red_elsewhere: bool = False
    """Another cause is red."""

    @property
    def ok(self) -> bool:
        return not (self.findings or self.stale or self.red_elsewhere)


def describe(gate: Gate, hit: Hit, group: Sequence[Hit]) -> Finding:
    """The hit that stands for a group, with no secret in it, and with ids only in its sample."""
    (seed, changes), rerun = hit.trial, hit.rerun or hit
    case = changed(seed.case, changes)
    operation = as_operation(gate.contract.operation(case), seed.case, changes)
    masker = gate.masker(case, hit.observed, fakes=operation)
    split, again = next(ids.by_place([hit.splits, rerun.splits]))
    secret = at_credential(split.at) and not ids.is_renewal(split)
    values = ids.without_ids(dict(split.values), dict(again.values))
    exchanges = [_exchanges(gate, case, each.observed) for each in (hit, rerun)]
    compared = [ids.in_first_request(split.at), split.at] if ids.is_renewal(split) else []
    sample = Sample(
        values={name: masker.value(value, secret=secret) for name, value in split.values.items()},
        observed=masker.value(exchanges[0]),
        places=tuple(masker.text(each.at) for each in hit.splits),
        compared=tuple(map(masker.text, compared)),
    )
    kinds = dict.fromkeys(change.hazard.kind for change in changes)
    return Finding(
        seed=seed.case,
        case=case,
        changes=tuple(change.in_words for change in changes),
        kind=" and ".join(kinds) or "drift in the case as it stands",
        at=masker.text(split.at),
        values={name: masker.value(value, secret=secret) for name, value in values.items()},
        observed=masker.value(ids.exchanges_without_ids(*exchanges)),
        operation=operation,
        similar=len(group) - 1,
        calls=tuple(dict.fromkeys(each.trial.seed.case.call for each in group)),
        sample=sample,
        cause=hit.cause.id if hit.cause else "",
        is_trouble=bool(hit.cause and hit.cause.is_trouble),
    )


def _exchanges(gate: Gate, case: Case, observed: Observed) -> dict[str, dict[str, Any]]:
    exchanges = describe_exchanges(case, sdks_in(gate, observed), observed)
    for name, seen in observed.items():
        if seen.problem:
            exchanges[name]["error"] = {"type": seen.problem.kind, "message": seen.problem.message}
    return exchanges
