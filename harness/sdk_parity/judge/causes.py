"""Groups differences by what is wrong, in whichever method and request."""

import re
from collections.abc import Iterable

from ..model.cause import Cause, Drift
from ..model.verdict import CaseResult, Difference


def cause_id(result: CaseResult, sdk: str, difference: Difference | None) -> str:
    what = difference.at if difference else result.verdicts[sdk].message
    return "-".join(re.findall(r"[a-z]+", what.lower())[:4])


def causes_of(results: Iterable[CaseResult]) -> list[Cause]:
    return _grouped(
        (result, sdk, each)
        for result in results
        for sdk, verdict in result.verdicts.items()
        if not verdict.ok
        for each in verdict.differences or [None]
    )


def accepted_of(results: Iterable[CaseResult]) -> list[Cause]:
    return _grouped(
        (result, sdk, each)
        for result in results
        for sdk, verdict in result.verdicts.items()
        for each in verdict.accepted
    )


def _grouped(found: Iterable[tuple[CaseResult, str, Difference | None]]) -> list[Cause]:
    groups: dict[str, list[Drift]] = {}
    for result, sdk, difference in found:
        groups.setdefault(cause_id(result, sdk, difference), []).append(Drift(result.case, sdk, difference))
    return [
        Cause(
            key,
            key,
            tuple(dict.fromkeys(each.sdk for each in drifts)),
            tuple(dict.fromkeys(each.case.name for each in drifts)),
            tuple(drifts),
            drifts[0].difference.reason if drifts[0].difference else "",
        )
        for key, drifts in groups.items()
    ]
