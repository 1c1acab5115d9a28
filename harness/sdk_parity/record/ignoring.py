"""Works out the `ignore_headers` that would settle cases which differ only in headers."""

import re
from collections.abc import Iterable

from ..judge.credentials import at_credential
from ..model.case import Case
from ..model.pointer import split
from ..model.verdict import CaseResult, Difference

# The SDKs agree on these here, and would fail on a colleague's machine.
_ABOUT_THE_MACHINE = re.compile(r"x-.*-(os|arch|platform|(os|runtime)-version)")
_ABOUT_THE_CLIENT = re.compile(
    r"^accept(-encoding)?$|(^|-)(agent|ua|lang|language|runtime|sdk|lib|library|package|platform|os|arch|async|telemetry)(-|$)"
    r"|client(-(name|version|info))?$|^x-(stainless|fern|speakeasy)-"
)
_VERSIONED = re.compile(r"vnd\.|version|\bv\d")
_NEVER = re.compile(r"content-type|accept-language|.*(idempoten|api-version|tenant).*")


def headers_to_ignore(failures: Iterable[CaseResult]) -> dict[str, list[str]]:
    """For each file: its whole list, with the additions."""
    lists: dict[str, list[str]] = {}
    for case, verdicts, *_ in failures:
        differences = [each for verdict in verdicts.values() for each in verdict.differences]
        if not all(map(_is_in_a_plain_header, differences)):
            continue
        names = [split(each.at)[3] for each in differences if describes_the_client(each)]
        if not names:
            continue
        names += about_the_machine(case)
        known = lists.setdefault(case.scope.file, list(case.scope.ignore_headers))
        known += sorted(set(names) - set(known))
    return lists


def about_the_machine(case: Case) -> list[str]:
    requests = (each for each in case.expected_requests if isinstance(each, dict))
    headers = (name for each in requests if isinstance(each["headers"], dict) for name in each["headers"])
    return list(filter(_ABOUT_THE_MACHINE.fullmatch, headers))


def _is_in_a_plain_header(difference: Difference) -> bool:
    steps = split(difference.at)
    is_header = len(steps) == 4 and steps[::2] == ["wire", "headers"]
    return is_header and not _NEVER.fullmatch(steps[3]) and not at_credential(difference.at)


def describes_the_client(difference: Difference) -> bool:
    """Any other header may matter to the server, as an API version or a tenant does."""
    header = split(difference.at)[3]
    if header == "accept" and _VERSIONED.search(f"{difference.expected} {difference.actual}"):
        return False
    return _ABOUT_THE_CLIENT.search(header) is not None and not _NEVER.fullmatch(header)
