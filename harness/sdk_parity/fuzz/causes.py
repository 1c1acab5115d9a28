"""Groups findings that look like one cause."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..model import jsontext
from ..model.values import ABSENT, written
from .oracle import Observed, Split
from .sweep import Trial

_STREAM_FAMILY = re.compile(r"(with CR)|(cut)|(raw U\+)|(no last)")
_SERVER_ERROR = re.compile(r"(status|HTML) 5\d\d")
_WHICH_REPLY = re.compile(r"^reply \d+: ")


class Hit(NamedTuple):
    trial: Trial
    observed: Observed
    splits: list[Split]
    late: bool = False
    """It has sent a request after its end, so each run of it must be waited for."""


def evidence(split: Split) -> tuple[str, ...]:
    """The area of a split and what each SDK has there, less all that they have in common."""
    values = split.values
    area = re.sub(r"^(/wire)/\d+((?:/headers/[^/]*|/[^/]*)?).*|^(/result|/waits_ms).*", r"\1\2\3", split.at)
    if area in ("/wire", "/waits_ms"):
        return area, *(str(value is ABSENT or (area != "/wire" and value == max(values))) for value in values)
    if all(isinstance(value, str) for value in values):
        columns = zip(*values, strict=False)
        start = next((n for n, column in enumerate(columns) if len(set(column)) > 1), min(map(len, values)))
        rests = [value[start:][::-1] for value in values]
        columns = zip(*rests, strict=False)
        end = next((n for n, column in enumerate(columns) if len(set(column)) > 1), min(map(len, rests)))
        return area, *(rest[end:][::-1] for rest in rests)
    return area, *(jsontext.dumps(written(value)) for value in values)


def _symptom(hit: Hit) -> tuple[Any, ...]:
    split = hit.splits[0]
    # Who sends more counts, and not how many: the same cause shows on one page and on several.
    fewest = min(len(seen.requests) for seen in hit.observed.values())
    outcomes = tuple(
        (seen.error is None, bool(seen.requests), len(seen.requests) > fewest)
        for seen in hit.observed.values()
    )
    area = evidence(split)[0]
    if area in ("/wire/path", "/wire/query"):
        return "url", outcomes
    return area, tuple(value is ABSENT for value in split.values), outcomes


def _after_first_reply(hit: Hit) -> bool:
    return hit.splits[0].at.startswith(("/wire", "/waits_ms"))


def _within_call(hit: Hit) -> tuple[Any, ...]:
    """An argument has one cause for each symptom, whatever its hazard; a reply, whatever its field."""
    causes = []
    for place, hazard in hit.trial.changes:
        if place[0] != "replies":
            causes.append(str([key for depth, key in enumerate(place) if isinstance(key, str) or depth == 1]))
        elif hazard.kind == "streams" or hazard.value == 2**53 + 1:
            family = _STREAM_FAMILY.search(hazard.label)
            causes.append(str(family.lastindex) if family else hazard.label)
        elif place[1:]:
            causes.append("a field")
        else:
            # Whatever the body of a 5xx, what is sent after it is up to the retry policy.
            retried = (
                hazard.kind == "odd replies"
                and _SERVER_ERROR.search(hazard.label)
                and _after_first_reply(hit)
            )
            causes.append("retries" if retried else hazard.kind)
    return hit.trial.seed.case.call, tuple(causes), _symptom(hit)


def _across_calls(hit: Hit) -> tuple[Any, ...]:
    """The same hazard with the very same outcome points to shared code."""
    if len(hit.trial.changes) > 1:
        # Two combinations are seldom the very same, so their places stand for them.
        return tuple(change.where for change in hit.trial.changes), evidence(hit.splits[0]), _symptom(hit)
    labels = tuple(
        (place[0] == "replies", _WHICH_REPLY.sub("", hazard.label)) for place, hazard in hit.trial.changes
    )
    return labels, evidence(hit.splits[0]), _symptom(hit), None if labels else hit.splits[0].at


def group(hits: Sequence[Hit]) -> list[list[Hit]]:
    """Groups in the order of their first hit."""
    near: dict[Any, list[Hit]] = {}
    for hit in hits:
        near.setdefault(_within_call(hit), []).append(hit)
    groups: dict[Any, list[Hit]] = {}
    for members in near.values():
        groups.setdefault(_across_calls(members[0]), []).extend(members)
    return list(groups.values())
