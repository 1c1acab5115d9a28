"""Plans and reports: plain JSON data with no body, credential, captured value, URL or timing."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ._model import Model
from ._options import Options
from ._planning import Plan
from ._search import Finding
from ._session import History


def plan_report(model: Model, options: Options, plan: Plan) -> dict[str, Any]:
    steps = [model.steps[index] for index in plan.path]
    return {
        "format": 2,
        "model": model.name,
        "seed": options.seed,
        "steps": [
            {"id": step.id, "operation_id": step.operation_id, "method": step.method, "path": step.path}
            for step in steps
        ],
        "writes": any(step.writes for step in model.steps),
        **_coverage([step.id for step in model.steps], plan.covered),
        "stop_reason": plan.stop_reason,
    }


def run_report(
    name: str,
    ids: Sequence[str],
    options: Options,
    finding: Finding,
    history: History,
    *,
    repeats: bool,
    saved: bool,
) -> dict[str, Any]:
    """`ids` are those of the steps that the finding's paths go through."""
    failure, interruption = finding.failure, history.interruption
    notes = [asdict(note) for note in history.notes.values()]
    return {
        "format": 2,
        "model": name,
        "seed": options.seed,
        "outcome": "defect" if failure else "passed" if finding.complete else "incomplete",
        "complete": finding.complete,
        **_coverage(ids, finding.covered_transitions),
        "stop_reason": finding.stop_reason,
        "interruption": interruption.reason if interruption else None,
        "interruption_detail": interruption.detail if interruption else None,
        "paths_run": finding.paths_run,
        "single_path_only": not repeats,
        "results": [asdict(result) for result in history.shown(finding).results],
        "failed_check": asdict(failure.check) if failure else None,
        "fingerprint": failure.fingerprint if failure else None,
        "property_failure_confirmed": finding.confirmed,
        "original_steps": len(finding.original),
        "minimized_steps": len(finding.witness),
        "witness": [ids[index] for index in finding.witness],
        "witness_saved": saved,
        "shrink_attempts": finding.shrink_attempts,
        "shrink_reason": finding.shrink_reason,
        "reset_count": finding.reset_count,
        "resets_after_find": finding.resets_after_find,
        **({"notes": notes} if options.waive else {}),
    }


def _coverage(ids: Sequence[str], covered: tuple[str, ...]) -> dict[str, Any]:
    return {
        "model_coverage_complete": len(covered) == len(ids),
        "covered_transitions": list(covered),
        "uncovered_transitions": [id for id in ids if id not in covered],
    }
