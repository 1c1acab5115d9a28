"""Plans and reports as text."""

import re
from typing import Any

from .._json import canonical

_INTERRUPTIONS = {
    "auth_failed": "the service refused the credentials. Check CAVE_BEHAVIOR_TOKEN",
    "binding_error": "a captured value or a state variable does not fit the step that uses it",
    "capture_missing": "a reply has nothing at a pointer that the step captures",
    "check_too_deep": "a value is too much for the validator",
    "network_error": "the connection failed, or the reply was not HTTP",
    "rate_limited": "the service answered 429",
    "reset_failed": "the reset did not succeed",
    "reset_timeout": "the reset outlasted --timeout",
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
_PROBE_ENDS = _SHRINK_ENDS | {
    "local_minimum": "Shrinking reached a local minimum: no single input can be left out.",
    "not_reproduced": "The failure did not return: it is flaky, or rests on earlier requests.",
}
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONGEST_VALUE = 2000


def plan_text(plan: dict[str, Any]) -> str:
    head = f"Plan: {_count(len(plan['steps']), 'step')}, seed {plan['seed']} ({plan['stop_reason']})"
    return printable([head, *_rows(plan["steps"]), *_coverage(plan)])


def run_text(report: dict[str, Any]) -> str:
    is_probe = "skipped" in report
    lines = _defect(report) if report["outcome"] == "defect" else [f"{report['outcome'].capitalize()}."]
    if reason := report["interruption"]:
        lines += _rows(report["results"]) if report["outcome"] == "incomplete" else []
        lines.append(f"Stopped by {reason}: {_INTERRUPTIONS[reason]}.")
        lines += filter(None, [report["interruption_detail"]])
    lines += _explanation(report["explanation"]) if "explanation" in report else []
    lines += [
        f"Note ({note['kind']}, waived): {note['step']}: {note['message']}"
        for note in report.get("notes", ())
    ]
    paths = _count(report["paths_run"], "request" if is_probe else "path")
    lines.append(f"{paths}, {_count(report['reset_count'], 'reset')}, seed {report['seed']}.")
    lines += (
        [f"Not tested: {each['id']}. {each['reason']}" for each in report["skipped"]]
        if is_probe
        else _coverage(report)
    )
    if report["witness_saved"]:
        lines.append("The witness was saved.")
    if report["single_path_only"] and report["outcome"] == "passed":
        lines.append("Without --shrink-write, a model that writes runs one path only.")
    return printable(lines)


def printable(lines: list[str]) -> str:
    """A description or a reply may hold characters that a terminal would obey."""
    return "\n".join(_UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) for line in lines)


def _defect(report: dict[str, Any]) -> list[str]:
    state = "confirmed" if report["property_failure_confirmed"] else "not confirmed"
    witness, ends = (
        f"{_count(report['minimized_steps'], 'step')}, from {report['original_steps']}",
        _SHRINK_ENDS,
    )
    if "witness_inputs" in report:
        witness, ends = f"1 request, with {', '.join(report['witness_inputs']) or 'no inputs'}", _PROBE_ENDS
    return [
        f"Defect ({state}): {report['fingerprint']}",
        f"Witness: {witness}",
        *_rows(report["results"]),
        report["failed_check"]["message"],
        ends[report["shrink_reason"]],
    ]


def _explanation(explanation: dict[str, Any]) -> list[str]:
    lines = []
    if "op" in explanation:
        expected = [explanation["op"], _value(explanation["expected"]) if "expected" in explanation else None]
        actual = _value(explanation["actual"]) if "actual" in explanation else "nothing"
        lines += [f"Expected: {' '.join(filter(None, expected))}", f"Actual:   {actual}"]
    for number, exchange in enumerate(explanation["exchanges"], 1):
        request, response = exchange["request"], exchange["response"]
        lines += [
            f"{number:4}. {exchange['step']}",
            *_message(">", f"{request['method']} {request['target']}", request),
        ]
        lines += _message("<", str(response["status"]), response) if response else []
    return lines


def _message(sign: str, start: str, message: dict[str, Any]) -> list[str]:
    headers = [f"{name}: {value}" for name, value in sorted(message["headers"].items())]
    body = [_value(message["body"])] if "body" in message else []
    return [f"      {sign} {line}" for line in [start, *headers, *body]]


def _value(value: Any) -> str:
    text = canonical(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}... (--report has the rest)"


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
