"""Groups the gaps of a survey by what is missing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ..contract.config import Excuse
from ..judge.causes import Named, listed, make_id, sentence
from ..judge.faults import gist
from ..model.cause import Cause, Drift
from ..model.names import folded
from .inventory import Broken, Method


class Gap(NamedTuple):
    kind: Literal["uneven", "unreached"]
    client: str
    path: str
    present: tuple[str, ...]
    """The SDKs that have the method."""
    wanting: tuple[str, ...]
    """The SDKs that lack it, or in which no case reaches it."""
    excuses: tuple[Excuse, ...] = ()
    cause: Named = Named("", "")
    glob: str = ""
    """The key in parity.toml that would accept it."""


class Tree:
    """The methods of one kind of client, by the objects that hold them."""

    def __init__(self, methods: Mapping[str, Mapping[str, Method]]) -> None:
        self._having: dict[str, set[str]] = {}
        self._under: dict[str, set[str]] = {}
        for sdk, keys in methods.items():
            for key in keys:
                steps = key.split(".")
                for depth in range(len(steps) + 1):
                    holder = ".".join(steps[:depth])
                    self._having.setdefault(holder, set()).add(sdk)
                    self._under.setdefault(holder, set()).add(".".join(steps[depth:]))

    def uneven(self, gap: Gap) -> Gap:
        """With its cause. An object that is missing under many holders, with the same methods, is one."""
        steps = gap.path.split(".")
        holders = (".".join(steps[:depth]) for depth in range(1, len(steps)))
        missing = next((each for each in holders if self._having[folded(each)].isdisjoint(gap.wanting)), None)
        if missing is None:
            words = f"lacks the method {gap.path}"
            cause = Named(
                make_id(f"no {gap.path}", folded(gap.path), gap.wanting), sentence(gap.wanting, words)
            )
            return gap._replace(cause=cause, glob=gap.path)
        parent, _, name = missing.rpartition(".")
        methods = self._under[folded(missing)]
        # Such as `with_raw_response`, which has each method of its holder once more.
        mirrors = methods <= self._under[folded(parent)]
        identity = folded(name), [] if mirrors else sorted(methods), gap.wanting
        cause = Named(
            make_id(f"no {name}", *identity), sentence(gap.wanting, f"lacks {name} and its methods")
        )
        return gap._replace(cause=cause, glob=f"{missing}.*" if mirrors else gap.path)


def unreached(gap: Gap) -> Gap:
    sdks = () if gap.wanting == gap.present else gap.wanting
    summary = f"no case reaches these methods of {listed(gap.wanting)}"
    return gap._replace(cause=Named(make_id("unreached", sdks), summary), glob=gap.path)


def of_gaps(gaps: Iterable[Gap]) -> list[Cause]:
    """In each, the shortest path comes first."""
    groups: dict[str, list[Gap]] = {}
    for gap in sorted(gaps, key=lambda gap: (gap.kind, gap.path.count("."))):
        groups.setdefault(gap.cause.id, []).append(gap)
    return [
        Cause(
            *group[0].cause,
            sdks=tuple(dict.fromkeys(sdk for gap in group for sdk in gap.wanting)),
            cases=tuple(dict.fromkeys(gap.path for gap in group)),
            reason="; ".join(dict.fromkeys(gap.excuses[0].reason for gap in group if gap.excuses)),
        )
        for group in groups.values()
    ]


def of_stale(stale: Sequence[Excuse]) -> list[Cause]:
    globs = tuple(each.glob for each in stale)
    return [Cause("stale-gap", "parity.toml lists gaps that match no method", (), globs)] if stale else []


def of_broken(broken: Iterable[Broken]) -> list[Cause]:
    groups: dict[str, list[Broken]] = {}
    for each in broken:
        groups.setdefault(make_id("did not run", each.sdk, gist(each.message, 8)), []).append(each)
    return [
        Cause(
            key,
            f"{group[0].sdk} did not run a case to its end: {group[0].message.splitlines()[0]}",
            (group[0].sdk,),
            tuple(each.case.name for each in group),
            tuple(Drift(each.case, each.sdk, None) for each in group),
        )
        for key, group in groups.items()
    ]
