"""Plans and reports: plain JSON data with no body, credential, captured value, URL or timing."""

from dataclasses import asdict
from typing import Any

from ._errors import Incomplete
from ._execution import StepResult
from ._grants import may_repeat
from ._model import Model
from ._options import Options
from ._planning import Plan
from ._search import Finding, Outcome


class History:
    """What a report needs from the sequences that ran."""

    def __init__(self) -> None:
        self.interruption: Incomplete | None = None
        self._latest: list[StepResult] = []
        self._failed: dict[tuple[tuple[int, ...], str | None], list[StepResult]] = {}

    def add(self, path: tuple[int, ...], outcome: Outcome, results: list[StepResult]) -> None:
        self._latest = results
        if outcome.kind == "failed":
            self._failed[path[: outcome.executed], outcome.fingerprint] = results

    def results(self, finding: Finding) -> list[StepResult]:
        """Those of the witness, else of the last path."""
        if finding.failure is None:
            return self._latest
        return self._failed[finding.witness, finding.failure.fingerprint]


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
        **_coverage(model, plan.covered),
        "stop_reason": plan.stop_reason,
    }


def run_report(
    model: Model, options: Options, finding: Finding, history: History, saved: bool
) -> dict[str, Any]:
    failure, interruption = finding.failure, history.interruption
    return {
        "format": 2,
        "model": model.name,
        "seed": options.seed,
        "outcome": "defect" if failure else "passed" if finding.complete else "incomplete",
        "complete": finding.complete,
        **_coverage(model, finding.covered_transitions),
        "stop_reason": finding.stop_reason,
        "interruption": interruption.reason if interruption else None,
        "interruption_detail": interruption.detail if interruption else None,
        "paths_run": finding.paths_run,
        "single_path_only": not may_repeat(model, options),
        "results": [asdict(result) for result in history.results(finding)],
        "failed_check": asdict(failure.check) if failure else None,
        "fingerprint": failure.fingerprint if failure else None,
        "property_failure_confirmed": finding.confirmed,
        "original_steps": len(finding.original),
        "minimized_steps": len(finding.witness),
        "witness": [model.steps[index].id for index in finding.witness],
        "witness_saved": saved,
        "shrink_attempts": finding.shrink_attempts,
        "shrink_reason": finding.shrink_reason,
        "reset_count": finding.reset_count,
        "resets_after_find": finding.resets_after_find,
    }


def _coverage(model: Model, covered: tuple[str, ...]) -> dict[str, Any]:
    return {
        "model_coverage_complete": len(covered) == len(model.steps),
        "covered_transitions": list(covered),
        "uncovered_transitions": [step.id for step in model.steps if step.id not in covered],
    }
