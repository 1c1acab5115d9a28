"""Groups the hits that look alike, so that one finding can stand for them."""

import os.path
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..judge.agreement import Split
from ..model import jsontext
from ..model.observation import Observed
from ..model.values import ABSENT, written
from .causes import Suspect
from .changes import Change
from .sweep import Trial

_AREA = re.compile(r"(/wire)/\d+(/headers/[^/]*|/[^/]*)?.*|(/result|/waits_ms).*")


class Hit(NamedTuple):
    """One run of a trial, and the splits that count."""

    trial: Trial
    observed: Observed
    splits: list[Split]
    rerun: "Hit | None" = None
    """The run at another turn that confirmed them."""
    cause: Suspect | None = None
    """Set once the splits are those of one cause."""


def evidence(split: Split) -> tuple[str, ...]:
    """The area of a split and what each SDK has there, less all that they have in common."""
    area = _AREA.sub(r"\1\2\3", split.at)
    values = list(split.values.values())
    if area == "/wire":
        return area, *(str(value is ABSENT) for value in values)
    texts = [jsontext.dumps(written(value)) for value in values]
    if all(isinstance(value, str) for value in values):
        for _ in ("the start", "the end"):
            common = len(os.path.commonprefix(texts))  # noqa: RUF071 - these are no paths
            texts = [text[common:][::-1] for text in texts]
    return area, *texts


def group(hits: Sequence[Hit]) -> list[list[Hit]]:
    """Groups in the order of their first hit."""
    near: dict[Hashable, list[Hit]] = {}
    for hit in hits:
        suspects = tuple(_suspect(change, hit.splits[0]) for change in hit.trial.changes)
        near.setdefault(
            (hit.cause and hit.cause.id, hit.trial.seed.case.call, suspects, _symptom(hit)), []
        ).append(hit)
    groups: dict[Hashable, list[Hit]] = {}
    for members in near.values():
        groups.setdefault(_across_calls(members[0]), []).extend(members)
    return list(groups.values())


def _symptom(hit: Hit) -> Hashable:
    # Who sends more counts, and not how many: the same cause shows on one page and on several.
    fewest = min(len(seen.requests) for seen in hit.observed.values())
    outcomes = tuple(
        (seen.error is None, bool(seen.requests), len(seen.requests) > fewest)
        for seen in hit.observed.values()
    )
    area = evidence(hit.splits[0])[0]
    if area in ("/wire/path", "/wire/query"):
        return "url", outcomes
    return area, tuple(value is ABSENT for value in hit.splits[0].values.values()), outcomes


def _suspect(change: Change, split: Split) -> Hashable:
    """An argument has one cause for each symptom, whatever its hazard; a reply, whatever its field."""
    place, hazard = change
    if place[0] != "replies":
        return tuple(key for depth, key in enumerate(place) if isinstance(key, str) or depth == 1)
    # Whatever the body of a 5xx, what is sent after it is up to the retry policy.
    if hazard.family == "5xx":
        return "retries" if split.at.startswith(("/wire", "/waits_ms")) else hazard.kind
    return hazard.family or ("a field" if place[1:] else hazard.kind)


def _across_calls(hit: Hit) -> Hashable:
    """The same hazard with the very same outcome points to shared code."""
    changes, split = hit.trial.changes, hit.splits[0]
    if len(changes) == 1:
        ((place, hazard),) = changes
        what: Hashable = place[0] == "replies", re.sub(r"^reply \d+: ", "", hazard.label)
    else:  # Two combinations are seldom the very same, so their places stand for them.
        what = tuple(change.where for change in changes) or split.at
    return hit.cause and hit.cause.id, what, evidence(split), _symptom(hit)
