"""The reports that `--json` writes."""

from collections.abc import Sequence
from typing import Any

from ..model.cause import Cause
from ..model.values import written
from ..model.verdict import CheckResult, Difference, Verdict
from ..selection import found_in
from .causes import cause_json


def check_json(result: CheckResult) -> dict[str, Any]:
    cases = [
        {
            "name": each.case.name,
            "file": each.case.scope.file,
            "line": each.case.line,
            "verdicts": {name: verdict_json(verdict) for name, verdict in each.verdicts.items()},
        }
        for each in result.cases
    ]
    return {"ok": result.ok, "partial": result.partial, **causes_json(*found_in(result)), "cases": cases}


def causes_json(causes: Sequence[Cause], accepted: Sequence[Cause]) -> dict[str, Any]:
    return {
        "causes": [cause_json(each) for each in causes],
        "accepted": [cause_json(each, accepted=True) for each in accepted],
    }


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    differences = verdict.accepted if verdict.status == "known" else verdict.differences
    message = verdict.message
    if differences and not message:
        message = f"differs at {differences[0].at}" + (
            f" and {len(differences) - 1} more" if differences[1:] else ""
        )
    report = {
        "status": verdict.status,
        "message": message,
        "differences": list(map(difference_json, differences)),
    }
    return report | {"output": verdict.output} if verdict.output else report


def difference_json(difference: Difference) -> dict[str, Any]:
    report = {
        "at": difference.at,
        "expected": written(difference.expected),
        "actual": written(difference.actual),
    }
    return report | {"note": difference.note} if difference.note else report
