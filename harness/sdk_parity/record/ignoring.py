"""Works out the `ignore_headers` that would settle cases which differ only in headers."""

import re
from collections.abc import Iterable

from ..judge.secrets import at_credential
from ..model.pointer import split
from ..model.verdict import CaseResult

# The SDKs agree on these here, and would fail on a colleague's machine.
_ABOUT_THE_MACHINE = re.compile(r"x-.*-(os|arch|platform|(os|runtime)-version)")


def headers_to_ignore(failures: Iterable[CaseResult]) -> dict[str, list[str]]:
    """For each file: its whole list, with the additions."""
    lists: dict[str, list[str]] = {}
    for case, verdicts, _ in failures:
        places = [each.at for verdict in verdicts.values() for each in verdict.differences]
        names = [steps[3] for steps in map(split, places) if steps[::2] == ["wire", "headers"] and steps[3:]]
        if (
            not names
            or len(names) < len(places)
            or "content-type" in names
            or any(map(at_credential, places))
        ):
            continue
        for request in case.expected_requests:
            if isinstance(request, dict) and isinstance(request["headers"], dict):
                names += filter(_ABOUT_THE_MACHINE.fullmatch, request["headers"])
        known = lists.setdefault(case.scope.file, list(case.scope.ignore_headers))
        known += sorted(set(names) - set(known))
    return lists
