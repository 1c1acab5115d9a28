"""Plans and reports as text."""

from typing import Any

_INTERRUPTIONS = {
    "auth_failed": "the service refused the credentials. Check CAVE_BEHAVIOR_TOKEN",
    "binding_error": "a captured value or a state variable does not fit the step that uses it",
    "capture_missing": "a reply has nothing at a pointer that the step captures",
    "check_too_deep": "a value is too much for the validator",
    "network_error": "the connection failed, or the reply was not HTTP",
    "rate_limited": "the service answered 429",
    "reset_failed": "the reset did not answer with a declared 2xx other than 202",
    "response_encoded": "a reply was compressed, though none was asked for",
    "response_too_large": "a reply was larger than 1 MiB",
    "timeout": "a request outlasted --timeout",
    "total_timeout": "the run outlasted --total-timeout",
}
_SHRINK_ENDS = {
    "budget": "Shrinking spent its budget. A larger --shrink-budget may give a shorter witness.",
    "interrupted": "Shrinking was interrupted. This is the best witness so far.",
    "local_minimum": "Shrinking reached a local minimum. A shorter witness may still exist.",
    "not_reproduced": "The failure did not return after a reset: it is flaky, or the reset is partial.",
    "repeat_not_allowed": "Confirming and shrinking repeat writes, which needs --shrink-write.",
}


def plan_text(plan: dict[str, Any]) -> str:
    head = f"Plan: {_count(len(plan['steps']), 'step')}, seed {plan['seed']} ({plan['stop_reason']})"
    return "\n".join([head, *_rows(plan["steps"]), *_coverage(plan)])


def run_text(report: dict[str, Any]) -> str:
    lines = _defect(report) if report["outcome"] == "defect" else [f"{report['outcome'].capitalize()}."]
    if reason := report["interruption"]:
        lines += _rows(report["results"]) if report["outcome"] == "incomplete" else []
        lines.append(f"Stopped by {reason}: {_INTERRUPTIONS[reason]}.")
        lines += filter(None, [report["interruption_detail"]])
    paths, resets = _count(report["paths_run"], "path"), _count(report["reset_count"], "reset")
    lines += [f"{paths}, {resets}, seed {report['seed']}.", *_coverage(report)]
    if report["witness_saved"]:
        lines.append("The witness was saved.")
    if report["single_path_only"] and report["outcome"] == "passed":
        lines.append("Without --shrink-write, a model that writes runs one path only.")
    return "\n".join(lines)


def _defect(report: dict[str, Any]) -> list[str]:
    state = "confirmed" if report["property_failure_confirmed"] else "not confirmed"
    return [
        f"Defect ({state}): {report['fingerprint']}",
        f"Witness: {_count(report['minimized_steps'], 'step')}, from {report['original_steps']}",
        *_rows(report["results"]),
        report["failed_check"]["message"],
        _SHRINK_ENDS[report["shrink_reason"]],
    ]


def _rows(steps: list[dict[str, Any]]) -> list[str]:
    width = max((len(step["id"]) for step in steps), default=0)
    return [
        f"{number:4}. {step['id']:{width}}  {step['method']} {step['path']}"
        + (f" -> {step['status']}" if step.get("status") else "")
        + (f"  {step['outcome'].upper()}" if step.get("outcome", "passed") != "passed" else "")
        for number, step in enumerate(steps, 1)
    ]


def _coverage(report: dict[str, Any]) -> list[str]:
    left = report["uncovered_transitions"]
    return [f"Not covered: {', '.join(left)}."] if left else []


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
