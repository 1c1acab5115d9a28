"""Finds the gaps in the SDKs' methods, and holds them against those that `parity.toml` intends."""

import fnmatch
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..contract.config import Excuse
from ..gate import Gate
from ..model.cause import Cause
from ..model.names import folded
from .causes import Gap, Tree, of_broken, of_gaps, of_stale, unreached
from .inventory import Broken, Client, take_inventory

__all__ = ["Gap", "Listed", "Survey", "survey"]


class Listed(NamedTuple):
    """A method that at least one SDK has."""

    client: str
    path: str
    idle: tuple[str, ...]
    """The SDKs that have it, and in which no case reaches it."""
    gaps: tuple[Gap, ...]


class Survey(NamedTuple):
    sdks: tuple[str, ...]
    clients: int
    methods: int
    listed: list[Listed]
    gaps: list[Gap]
    accepted: list[Gap]
    stale: list[Excuse]
    broken: list[Broken]
    unused_handlers: dict[str, list[str]]
    unpassed: dict[str, list[str]]
    """By method: the optional parameters that no case passes."""
    partial: str = ""
    """How the run was partial, in words."""
    selected: tuple[str, ...] = ()
    """The ids of the causes that were asked for. Only their gaps are here."""
    red_elsewhere: bool = False
    """Another cause is red."""

    @property
    def ok(self) -> bool:
        return not (self.gaps or self.stale or self.broken or self.red_elsewhere)

    @property
    def causes(self) -> list[Cause]:
        return [*of_gaps(self._own_gaps), *of_stale(self.stale), *of_broken(self.broken)]

    @property
    def accepted_causes(self) -> list[Cause]:
        return of_gaps(self.accepted)

    def entries(self, cause: Cause) -> list[tuple[str, str]]:
        """The kind and the glob of each line in parity.toml that it takes to accept a cause."""
        return list(dict.fromkeys((gap.kind, gap.glob) for gap in self._own_gaps if gap.cause.id == cause.id))

    def gaps_of(self, cause: Cause) -> list[Gap]:
        """Those of a red cause, the shortest path first."""
        gaps = (gap for gap in self._own_gaps if gap.cause.id == cause.id)
        return sorted(gaps, key=lambda gap: gap.path.count("."))

    def only(self, ids: Sequence[str]) -> "Survey":
        """With nothing but what these causes concern."""
        return self._replace(
            listed=[each for each in self.listed if any(gap.cause.id in ids for gap in each.gaps)],
            gaps=[gap for gap in self._own_gaps if gap.cause.id in ids],
            accepted=[gap for gap in self.accepted if gap.cause.id in ids],
            stale=[each for each in self.stale if of_stale([each])[0].id in ids],
            broken=[each for each in self.broken if of_broken([each])[0].id in ids],
            selected=tuple(ids),
            red_elsewhere=any(cause.id not in ids for cause in self.causes),
        )

    @property
    def _own_gaps(self) -> list[Gap]:
        """That no case reaches a method follows from an SDK lacking it."""
        uneven = {(gap.client, gap.path) for gap in self.gaps if gap.kind == "uneven"}
        return [gap for gap in self.gaps if gap.kind == "uneven" or (gap.client, gap.path) not in uneven]


def survey(gate: Gate) -> Survey:
    gate.require_two_sdks("`parity surface`")
    cases = gate.contract.cases
    clients, broken = take_inventory(gate, cases)
    excuses = gate.config.excuses
    listed = [method for client in clients for method in _listed(client, excuses)]
    found = [gap for method in listed for gap in method.gaps]
    used = {excuse for gap in found for excuse in gap.excuses}
    # A gap may lie in an SDK that was left out, or behind a case that did not finish.
    whole = len(gate.sdks) == len(gate.config.sdks) and not broken
    calls = {case.call for case in cases}
    return Survey(
        sdks=tuple(sdk.name for sdk in gate.sdks),
        clients=len(clients),
        methods=len(listed),
        listed=listed,
        gaps=[gap for gap in found if not gap.excuses],
        accepted=[gap for gap in found if gap.excuses],
        stale=[excuse for excuse in excuses if whole and excuse not in used],
        broken=broken,
        unused_handlers={sdk: sorted(names - calls) for sdk, names in gate.pool.handlers.items()},
        unpassed=_unpassed(clients),
    )


def _listed(client: Client, excuses: Sequence[Excuse]) -> Iterator[Listed]:
    tree = Tree(client.methods)
    for key in sorted(set().union(*client.methods.values())):
        having = {sdk: methods[key] for sdk, methods in client.methods.items() if key in methods}
        # `list_urls` says where the words part, and `listURLs` may not.
        path = max((method.path for method in having.values()), key=len)
        lacking = tuple(sdk for sdk in client.methods if sdk not in having)
        idle = tuple(sdk for sdk, method in having.items() if not method.reached)
        gaps = []
        if lacking:
            matching = _matching(excuses, "uneven", key)
            gaps.append(tree.uneven(Gap("uneven", client.name, path, tuple(having), lacking, matching)))
        # No case is asked for a method that an SDK is meant to lack.
        if idle and not any(gap.excuses for gap in gaps):
            matching = _matching(excuses, "unreached", key)
            gaps.append(unreached(Gap("unreached", client.name, path, tuple(having), idle, matching)))
        yield Listed(client.name, path, idle, tuple(gaps))


def _matching(excuses: Sequence[Excuse], kind: str, key: str) -> tuple[Excuse, ...]:
    return tuple(
        each for each in excuses if each.kind == kind and fnmatch.fnmatchcase(key, folded(each.glob))
    )


def _unpassed(clients: Sequence[Client]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for client in clients:
        for methods in client.methods.values():
            for method in methods.values():
                found.setdefault(method.path, set()).update(method.optional - method.passed)
    return {path: sorted(names) for path, names in sorted(found.items()) if names}
