"""Names the causes of a hit: what is wrong, and where that is not enough, what brought it out."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from ..judge.agreement import AGREE, Split, standard
from ..judge.causes import listed, make_id, sentence
from ..judge.compare import equal, is_number
from ..judge.consequences import faults_of
from ..judge.faults import Fault, failure_before, gist
from ..model import jsontext
from ..model.case import Case, DateIn
from ..model.observation import Observed, Origin, Raised
from ..model.values import ABSENT, Value, written
from ..model.verdict import Difference
from .changes import Change

_ASKED = "as given"
_OTHER_SHAPE = "a reply with other data"
_REPLIES = {
    "the body null": _OTHER_SHAPE,
    "the body []": _OTHER_SHAPE,
    "status 204": "an empty body",
    "an error with no body": "an error that is no JSON",
    "an HTML 502": "an error that is no JSON",
}


class Blame(NamedTuple):
    """One fault in one run. It is the same in whichever method."""

    fault: Fault
    sdks: tuple[str, ...]
    """Those that have it, seen from the majority, else from the first SDK."""
    against: str = ""
    """That first SDK, if there is no majority."""

    @property
    def key(self) -> tuple[object, ...]:
        return self.fault.key, self.sdks, self.against


class Suspect(NamedTuple):
    """A cause, as one hit shows it."""

    id: str
    summary: str
    sdks: tuple[str, ...]
    blame: Blame
    is_trouble: bool = False
    """An SDK crashed or did not run."""


def blames(case: Case, splits: Sequence[Split]) -> dict[Blame, list[Split]]:
    """The splits by fault, each with those that follow from it."""
    # What is not escaped can be told only beside what is, so that is looked for from every side first.
    for sdk in splits[0].values if splits else ():
        found = _seen_from(case, splits, sdk)
        if escaping := {blame: own for blame, own in found.items() if blame.fault.degree}:
            taken = {each.at for own in escaping.values() for each in own}
            return escaping | blames(case, [each for each in splits if each.at not in taken])
    return _seen_from(case, splits, "")


def _seen_from(case: Case, splits: Sequence[Split], side: str) -> dict[Blame, list[Split]]:
    found: dict[tuple[object, ...], tuple[Fault, str, dict[str, None], list[Split]]] = {}
    for sdk in dict.fromkeys(name for split in splits for name in split.values):
        own = [(split, *_reference(split, side)) for split in splits if sdk in split.values]
        own = [each for each in own if not equal(each[2], each[0].values[sdk])]
        differences = [Difference(split.at, value, split.values[sdk]) for split, _, value in own]
        for (split, against, _), fault in zip(own, faults_of(case, differences), strict=True):
            _, _, sdks, members = found.setdefault(fault.key, (fault, against, {}, []))
            sdks[sdk] = None
            if not any(split is each for each in members):
                members.append(split)
    for fault, _, _, members in found.values():
        members.sort(key=lambda each: not (fault.degree and each.at.endswith("/path")))
    return {Blame(fault, tuple(sdks), against): members for fault, against, sdks, members in found.values()}


def _reference(split: Split, side: str) -> tuple[str, Value]:
    if (usual := standard(split)) != AGREE:
        return "", usual
    sdk = side if side in split.values else next(iter(split.values))
    return sdk, split.values[sdk]


def name_cause(
    case: Case, changes: Sequence[Change], observed: Observed, blame: Blame, splits: Sequence[Split]
) -> Suspect:
    """`splits` hold `$any` for what is new on each run."""
    situation = " and ".join(dict.fromkeys(map(_situation, changes)))
    if troubled := {sdk: seen.problem.kind for sdk, seen in observed.items() if seen.problem}:
        return _of_trouble(changes, troubled, blame, situation)
    fault, root = blame.fault, _root(blame, splits)
    is_state = any(change.place[0] == "order" for change in changes)
    detail: object = None
    if fault.slug in ("fewer-retries", "more-retries"):
        situation, detail, fault = "", *_of_retries(case, splits, fault)
    elif fault.slug in ("raises", "no-error", "error-origin"):
        situation = " and ".join(dict.fromkeys(map(_broad_situation, changes)))
        detail = {sdk: _mechanism(seen.error) for sdk, seen in observed.items() if seen.error}
        fault = fault._replace(detail="")
    elif fault.slug == "waits":
        situation, detail, fault = _of_waits(case, root, fault)
    elif fault.reach == "anywhere" and not is_state:
        situation = ""
    elif fault.reach == "field" and fault.name and _is_about(changes, root):
        fault = fault._replace(name="", words=_unnamed(fault))
        situation = situation if fault.slug in ("missing", "extra", "type") else ""
    elif fault.reach == "field" and not is_state:
        situation = ""
    elif fault.reach == "unexplained" and all(isinstance(each, bool) for each in root.values.values()):
        fault, detail = fault._replace(detail=""), list(root.values.values())
    elif fault.reach == "unexplained" and any(map(_is_blank, changes)):
        # What stands in for a blank is a constant, so another one is another cause.
        detail = [_text(value) for value in root.values.values() if not isinstance(value, dict | list)]
    sdks, words = _at_fault(case, changes, blame._replace(fault=fault), splits, root)
    label = (
        "raises" if fault.slug == "no-error" else fault.slug if situation else f"{fault.slug} {fault.name}"
    )
    identity = fault.key, fault.degree, blame.sdks, blame.against, situation, detail
    summary = f"{words}, given {situation}" if situation else words
    return Suspect(make_id(f"{label} {_without_article(situation)}", *identity), summary, sdks, blame)


def _without_article(words: str) -> str:
    return re.sub(r"\b(an?|the|with|of|in|or|that|is) ", "", words)


def _unnamed(fault: Fault) -> str:
    field = rf"the (\w+ field|header) {re.escape(fault.name)}"
    return re.sub(field, f"a value in the {fault.area}", fault.words)


def _text(value: Value) -> str:
    return jsontext.dumps(written(value))


def _root(blame: Blame, splits: Sequence[Split]) -> Split:
    is_error = blame.fault.slug in ("raises", "no-error")
    return next((each for each in splits if is_error and each.at == "/error"), splits[0])


def _of_trouble(
    changes: Sequence[Change], troubled: Mapping[str, str], blame: Blame, situation: str
) -> Suspect:
    sdks = tuple(troubled)
    if set(troubled.values()) == {"hang"} and any(change.hazard.rule == "hang" for change in changes):
        words = f"has no time-out, given {situation}"
        return Suspect(make_id("no time-out", sdks, situation), sentence(sdks, words), sdks, blame)
    kinds = listed(sorted(set(troubled.values())))
    words = f"does not finish ({kinds})" + (f", given {situation}" if situation else "")
    return Suspect(make_id(kinds, dict(troubled), situation), sentence(sdks, words), sdks, blame, True)


def _of_retries(case: Case, splits: Sequence[Split], fault: Fault) -> tuple[int, Fault]:
    """Where every SDK retries, they part on how often, whatever the failure."""
    indexes = [int(each.at[6:]) for each in splits if re.fullmatch(r"/wire/\d+", each.at)]
    if failure_before(case, indexes[0] - 1):
        words = "retries less often" if fault.slug == "fewer-retries" else "retries more often"
        fault = fault._replace(words=words, detail="")
    return len(indexes), fault


def _mechanism(error: Raised) -> tuple[str, str]:
    """An SDK raises one class of its own for many reasons, which only its words tell apart."""
    return error.types[0], gist(error.message) if error.origin is Origin.SDK else ""


def _of_waits(case: Case, root: Split, fault: Fault) -> tuple[str, object, Fault]:
    """A policy is known by its waits. One that does as the server asks is the same for every wait."""
    asked = [
        value.ms if isinstance(value, DateIn) else int(value) * 1000
        for reply in case.replies
        for name, value in reply.headers
        if name.lower() == "retry-after" and (isinstance(value, DateIn) or value.isdecimal())
    ]

    def spelled(wait: Value) -> str:
        obeys = isinstance(wait, int | float) and any(
            0 <= each - wait < 1000 for each in asked if each or not wait
        )
        return _ASKED if obeys else _text(wait)

    waits = [spelled(wait) for wait in root.values.values()]
    step = root.at.rpartition("/")[2]
    retries = step.isdecimal() and failure_before(case, int(step) + 1)
    situation = "a Retry-After" if _ASKED in waits else "a failure to retry" if retries else ""
    return situation, waits, fault


def _is_blank(change: Change) -> bool:
    return change.hazard.kind in ("falsy values", "null and omitted") or change.hazard.value in (None, ABSENT)


def _holds(value: Value, change: Change) -> bool:
    """Whether that is the changed value, as it is or as a URL spells it."""
    given = change.hazard.value
    if equal(given, value):
        return True
    if isinstance(given, str) and isinstance(value, str):
        return bool(given) and value.startswith("/") and given in unquote(value)
    is_spelled = isinstance(given, bool | None) or is_number(given)
    return is_spelled and isinstance(value, str) and value.lower() in (str(given).lower(), _text(given))


def _is_about(changes: Sequence[Change], split: Split) -> bool:
    """Whether the split is over the changed value itself, so that the field's name says nothing."""
    given = [change for change in changes if change.hazard.value is not ABSENT]
    if any(change.hazard.value is None for change in given) and "" in split.values.values():
        return True
    return any(_holds(value, change) for change in given for value in split.values.values())


def _at_fault(
    case: Case, changes: Sequence[Change], blame: Blame, splits: Sequence[Split], root: Split
) -> tuple[tuple[str, ...], str]:
    """With no majority, it is the SDK that is plainly wrong, raises, or changes what it was given."""
    fault, sdks, first = blame
    if not first or fault.plain:
        return sdks, sentence(sdks, fault.words)
    both = [each for each in splits if {first, sdks[0]} <= each.values.keys()]
    reverse = faults_of(case, [Difference(s.at, s.values[sdks[0]], s.values[first]) for s in both])[0]
    words = reverse.words if fault.name else _unnamed(reverse)
    keeps = {sdk for sdk, value in root.values.items() if any(_holds(value, each) for each in changes)}
    if reverse.plain or reverse.slug == "raises" or (sdks[0] in keeps and first not in keeps):
        return (first,), f"{first} {words}"
    if fault.slug == "raises" or (first in keeps and sdks[0] not in keeps):
        return sdks, sentence(sdks, fault.words)
    return sdks if fault.degree else (first, *sdks), f"unlike {first}, {sentence(sdks, fault.words)}"


def _situation(change: Change) -> str:
    """The sort of change, in words. Changes of one sort tend to meet the same code."""
    place, hazard = change
    if place[0] == "order":
        return "another order of the cases"
    if place == ("replies",):
        return _of_reply(change)
    what = (
        "a reply field" if place[0] == "replies" else "a setting" if place[0] == "config" else "an argument"
    )
    if place[0] == "replies" and (hazard.value is ABSENT or hazard.value is None):
        return f"{what} that is null or left out"
    return f"{what} that is {_sort_of(change)}"


def _broad_situation(change: Change) -> str:
    """For an error, whose class already tells which code it came from."""
    situation = _situation(change)
    if change.place[0] == "replies" and change.place[1:]:
        return _OTHER_SHAPE
    return _REPLIES.get(situation, situation)


def _sort_of(change: Change) -> str:
    kind, value = change.hazard.kind, change.hazard.value
    if value is ABSENT or value is None:
        return "null" if value is None else "left out"
    if kind == "falsy values":
        return (
            "empty text"
            if value == ""
            else "empty"
            if isinstance(value, list | dict | bytes)
            else "0 or false"
        )
    if change.hazard.rule == "dots":
        return ".."
    if change.hazard.family == "2^53+1":
        return "past 2^53"
    if kind in ("text", "encoding", "odd replies") and isinstance(value, str):
        return "unusual text"
    if is_number(value):
        return "negative" if value < 0 else "a fraction" if isinstance(value, float) else "another number"
    return change.hazard.label if kind in ("uploads", "lists") else f"varied ({kind})"


def _of_reply(change: Change) -> str:
    hazard = change.hazard
    label = re.sub(r"^reply \d+: ", "", hazard.label)
    if re.fullmatch(r"status [45]\d\d( with Retry-After.*)?", label):
        return "a 5xx" if label.startswith("status 5") else "a 4xx"
    if label.startswith("event "):
        return "an odd field in an event"
    return re.sub(r"\b\d{1,2}\b|(?<=byte )\d+", "N", re.sub(r"^status \d+ with", "an error with", label))


def stronger(one: Blame, other: Blame) -> bool:
    """Whether the first is a lack of escaping that shows as the second too."""
    return (
        one[1:] == other[1:]
        and one.fault.area == other.fault.area
        and one.fault.degree > other.fault.degree > 0
    )
