"""Notices what is plainly wrong although every SDK does it."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..model import jsontext
from ..model.case import Case
from ..model.observation import Observation, Observed, Request
from ..model.values import written
from .changes import changed, original
from .hazards import PATH_BREAKER, QUERY_BREAKER
from .oracle import sets_no_time_out
from .sweep import Trial

_STRINGIFIED = re.compile(r"(?<![\w-])(?:None|undefined)(?![\w-])|\[object Object\]")
_REQUESTS = 3

_Fault = tuple[str, Request]


class SharedFault(NamedTuple):
    """Something plainly wrong that every SDK does."""

    seed: Case
    changes: tuple[tuple[str, str], ...]
    message: str
    request: str


def _wire_text(request: Request) -> str:
    text = unquote_plus(request.target + "\n" + request.body[:65536].decode(errors="replace"))
    return text + "".join(f"\n{value}" for _, value in request.headers)


def shared_faults(trial: Trial, observed: Observed) -> Iterator[tuple[Hashable, SharedFault]]:
    """What every SDK shows, whether or not they agree otherwise, each with a key that its repeats share."""
    if len(trial.changes) > 1:
        return
    case, words = trial.seed.case, tuple(change.in_words for change in trial.changes)
    places = tuple(change.place for change in trial.changes)
    for notice, scope in ((_stringified, case.call), (_escaped, (case.call, places)), (_no_time_out, None)):
        faults = (notice(trial, seen, trial.seed.observed[name]) for name, seen in observed.items())
        if (first := next(faults)) and all(faults):
            message, request = first
            yield (scope, message), SharedFault(case, words, message, f"{request.method} {request.target}")


def _no_time_out(trial: Trial, seen: Observation, _: Observation) -> _Fault | None:
    hangs = any(change.hazard.rule == "hang" for change in trial.changes)
    if hangs and seen.requests and sets_no_time_out(seen):
        return "it has no time-out but its HTTP library's own, if any", seen.requests[0]
    return None


def _stringified(trial: Trial, seen: Observation, before: Observation) -> _Fault | None:
    for request in seen.requests[:_REQUESTS]:
        for word in _STRINGIFIED.findall(_wire_text(request)):
            case = changed(trial.seed.case, trial.changes)
            given = jsontext.dumps(written([case.args, case.input, case.config]))
            given += repr([reply.content for reply in case.replies])
            if trial.changes:  # The unchanged case has a warning of its own.
                given += "".join(map(_wire_text, before.requests[:_REQUESTS]))
            if word not in given:
                return f"{word} is on the wire", request
    return None


def _escaped(trial: Trial, seen: Observation, before: Observation) -> _Fault | None:
    if len(trial.changes) != 1 or trial.changes[0].place[0] == "replies":
        return None
    new = trial.changes[0].hazard.value
    if new not in (PATH_BREAKER, QUERY_BREAKER, ".."):
        return None
    old = original(trial.seed.case, trial.changes[0])
    for was, request in zip(before.requests, seen.requests, strict=False):
        old_path, (path, _, query) = was.target.partition("?")[0], request.target.partition("?")
        if new == QUERY_BREAKER:
            if "b&c=" in query and "b&c=" not in was.target:
                return "the argument escapes its query value", request
        elif old and any(old in unquote_plus(segment) for segment in old_path.split("/")):
            climbs = ".." in path.split("/") or path.rstrip("/").count("/") < old_path.rstrip("/").count("/")
            splits = path.count("a/b") > old_path.count("a/b") or (
                "b?c" in request.target and "b?c" not in was.target
            )
            if climbs if new == ".." else splits:
                return "the argument escapes its path segment", request
    return None
