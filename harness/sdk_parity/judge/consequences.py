"""Sorts one SDK's differences in one case by fault: one slip often shows in several places."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from ..model.case import Case
from ..model.names import fold
from ..model.values import ABSENT
from ..model.verdict import Difference
from .compare import equal
from .faults import Fault, area_and_name, fault_of

_REQUEST = re.compile(r"/wire/\d+")
_OUTCOME = re.compile(r"/wire/\d+|/error|/result(/\d+)?|/waits_ms.*")


def faults_of(case: Case, differences: Sequence[Difference]) -> list[Fault]:
    """For each difference its own fault, or that of the difference from which it follows."""
    faults = [fault_of(case, each) for each in differences]
    for index, one in enumerate(differences):
        if one.actual is ABSENT:
            for other, two in enumerate(differences):
                if two.expected is ABSENT and faults[other].slug != "renamed" and (new := _renamed(one, two)):
                    faults[index] = faults[other] = new
                    break
    followers: set[int] = set()
    for index in sorted(range(len(faults)), key=lambda index: _precedence(differences, index)):
        if index in followers or not _has_consequences(differences[index], faults[index]):
            continue
        for other, each in enumerate(differences):
            if (
                other != index
                and other not in followers
                and _follows(each, differences[index], faults[index])
            ):
                faults[other] = faults[index]
                followers.add(other)
    return faults


def _renamed(lost: Difference, gained: Difference) -> Fault | None:
    (area, old), (_, new) = area_and_name(lost.at), area_and_name(gained.at)
    if not old or old == new or lost.at.rpartition("/")[0] != gained.at.rpartition("/")[0]:
        return None
    if new.startswith(f"{old}[") or old.startswith(f"{new}["):
        return Fault("list-spelling", f"spells a list another way in the {area}", area, detail="brackets")
    if fold(old) == fold(new):
        how = "with" if new.count("_") > old.count("_") else "without"
        return Fault("key-spelling", f"spells keys {how} underscores in the {area}", area, detail=how)
    if isinstance(lost.expected, bool | None) or not equal(lost.expected, gained.actual):
        return None
    return Fault("renamed", f"has {new} for {old} in the {area}", area, old, new, "field")


def _precedence(differences: Sequence[Difference], index: int) -> int:
    """An error explains why nothing was sent. Otherwise the requests explain how the call ended."""
    each = differences[index]
    if each.at == "/error":
        unsent = any(
            other.at == "/wire/0" and (other.actual is ABSENT) != (each.actual is ABSENT)
            for other in differences
        )
        return 0 if unsent else 2
    return 1


def _has_consequences(difference: Difference, fault: Fault) -> bool:
    if fault.area == "timeout_ms":
        return True
    is_whole = fault.area == "body" and not fault.name and ABSENT in (difference.expected, difference.actual)
    return (
        is_whole or fault.degree == 4 or difference.at == "/error" or bool(_REQUEST.fullmatch(difference.at))
    )


def _follows(difference: Difference, root: Difference, fault: Fault) -> bool:
    if root.at == "/error" or _REQUEST.fullmatch(root.at):
        return bool(_OUTCOME.fullmatch(difference.at))
    if fault.area == "timeout_ms":
        return difference.at.startswith("/error")
    if difference.at.split("/")[:3] != root.at.split("/")[:3]:
        return False
    area, name = area_and_name(difference.at)
    if fault.area == "body":
        return (area, name) == ("header", "content-type")
    # What is not escaped spills into the query, or cuts it off.
    given = unquote(str(root.expected))
    spills = difference.expected is ABSENT and name.partition("?")[0] in given
    cut = difference.actual is ABSENT and ("#" in given or "?" in given)
    return area == ("form" if fault.area == "form" else "query") and (spills or cut)
