"""Notices requests that are plainly wrong although every SDK sends them."""

import re
from urllib.parse import unquote_plus

from ..model import jsontext, urls
from ..model.observation import Observation
from ..model.values import written
from .changes import changed, original
from .hazards import PATH_BREAKER, QUERY_BREAKER
from .oracle import Observed
from .sweep import Trial

_STRINGIFIED = re.compile(r"(?<![\w-])(?:None|undefined)(?![\w-])|\[object Object\]")


def _wire_text(seen: Observation) -> str:
    return "\n".join(
        unquote_plus(request.target + "\n" + request.body[:65536].decode(errors="replace"))
        + "".join(f"\n{value}" for _, value in request.headers)
        for request in seen.requests[:3]
    )


def plainly_wrong(trial: Trial, observed: Observed) -> str | None:
    """For a trial on which the SDKs agree."""
    seen, before = next(iter(observed.values())), next(iter(trial.seed.observed.values()))
    if not seen.requests:
        return None
    if found := _STRINGIFIED.findall(_wire_text(seen)):
        case = changed(trial.seed.case, trial.changes)
        given = jsontext.dumps(written([case.args, case.input, case.config])) + repr(
            [r.content for r in case.replies]
        )
        if found[0] not in given and (found[0] not in _wire_text(before) or not trial.changes):
            return f"{found[0]} is on the wire"
    if len(trial.changes) != 1 or not before.requests or trial.changes[0].place[0] == "replies":
        return None
    old, new = original(trial.seed.case, trial.changes[0]), trial.changes[0].hazard.value
    (old_path, _, old_query), (path, _, query) = (
        each.requests[0].target.partition("?") for each in (before, seen)
    )
    if not isinstance(old, str) or not old:
        return None
    is_segment = old in map(unquote_plus, old_path.split("/")) and path != old_path
    if (
        is_segment
        and new in (PATH_BREAKER, "..")
        and (path.rstrip("/").count("/") != old_path.rstrip("/").count("/"))
    ):
        return "the argument escapes its path segment"
    if new == QUERY_BREAKER and old in urls.parse_query(old_query).values() and query != old_query:
        return (
            None
            if urls.parse_query(query).keys() == urls.parse_query(old_query).keys()
            else "the argument escapes its query value"
        )
    return None
