"""What a run of the fuzzer gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..gate import Gate
from ..judge.credentials import at_credential
from ..judge.exchanges import describe_exchanges
from ..model.case import Case
from . import ids
from .causes import Hit
from .changes import as_operation, changed
from .oracle import Observed
from .warnings import SharedFault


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


class FuzzResult(NamedTuple):
    sdks: tuple[str, ...]
    tried: int
    unswept: int
    findings: list[Finding]
    warnings: list[SharedFault]
    saved: int = 0
    """How many findings were new to the file that they were saved in."""

    @property
    def ok(self) -> bool:
        return not self.findings


def describe(gate: Gate, hit: Hit, group: Sequence[Hit]) -> Finding:
    """The hit that stands for a group, with no id and no secret in it."""
    (seed, changes), rerun = hit.trial, hit.rerun or hit
    case = changed(seed.case, changes)
    operation = as_operation(gate.contract.operation(case), seed.case, changes)
    masker = gate.masker(case, hit.observed, fakes=operation)
    split, again = next(ids.by_place([hit.splits, rerun.splits]))
    secret = at_credential(split.at) and not ids.is_renewal(split)
    values = ids.without_ids(dict(split.values), dict(again.values))
    exchanges = (_exchanges(gate, case, each.observed) for each in (hit, rerun))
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
    )


def _exchanges(gate: Gate, case: Case, observed: Observed) -> dict[str, dict[str, Any]]:
    exchanges = describe_exchanges(case, gate.sdks, observed)
    for name, seen in observed.items():
        if seen.problem:
            exchanges[name]["error"] = {"type": seen.problem.kind, "message": seen.problem.message}
    return exchanges
