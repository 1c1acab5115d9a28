"""Notices requests that are plainly wrong although every SDK sends them."""

import re
from urllib.parse import unquote_plus

from ..model import jsontext
from ..model.observation import Observation, Request
from ..model.values import written
from .changes import changed, original
from .hazards import PATH_BREAKER, QUERY_BREAKER
from .oracle import Observed
from .sweep import Trial

_STRINGIFIED = re.compile(r"(?<![\w-])(?:None|undefined)(?![\w-])|\[object Object\]")
_REQUESTS = 3


def _wire_text(request: Request) -> str:
    text = unquote_plus(request.target + "\n" + request.body[:65536].decode(errors="replace"))
    return text + "".join(f"\n{value}" for _, value in request.headers)


def plainly_wrong(trial: Trial, observed: Observed) -> tuple[str, Request] | None:
    """The fault that every SDK shows, and the first SDK's request with it."""
    found = []
    for name, seen in observed.items():
        before = trial.seed.observed[name]
        fault = _stringified(trial, seen, before) or _escaped(trial, seen, before)
        if fault is None:
            return None
        found.append(fault)
    return found[0]


def _stringified(trial: Trial, seen: Observation, before: Observation) -> tuple[str, Request] | None:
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


def _escaped(trial: Trial, seen: Observation, before: Observation) -> tuple[str, Request] | None:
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
            splits = any(raw in request.target and raw not in was.target for raw in ("b?c", "a/b%3F"))
            if climbs if new == ".." else splits:
                return "the argument escapes its path segment", request
    return None
