"""Tells a report that parity wrote from any other file."""

import json
import re
from pathlib import Path
from typing import Any

_HEAD_BYTES = 65536
_MARKUP = re.compile(
    rb'<\?xml [^>]*>\s*<testsuites name="parity" |<!doctype html>.*?<p class="command">parity ', re.DOTALL
)
_JSON = re.compile(rb'\{\s*"ok":\s*(true|false),')
_RECORDED_NOTHING = b'{"ok":true,"cases":[]}'
_FUZZ_KEYS = {"tried", "findings", "warnings"}
_SURFACE_KEYS = {"only_in", "unreached", "unused_handlers"}
_CASE_KEYS = {"name", "file", "line", "verdicts"}


def is_report(path: Path) -> bool:
    """An empty file counts: that is what a run leaves which could not finish."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if not head or _MARKUP.match(head) or head.rstrip() == _RECORDED_NOTHING:
            return True
        try:
            return _JSON.match(head) is not None and _is_json_report(json.loads(head + file.read()))
        except (ValueError, RecursionError):
            return False


def _is_json_report(report: dict[str, Any]) -> bool:
    """`ok` is not enough: many an API's reply starts so, and a contract may include one."""
    match report:
        case {"cases": [dict() as case, *_]}:
            return case.keys() >= _CASE_KEYS
        case {"cases": [], "causes": list()}:
            return True
    return report.keys() >= _FUZZ_KEYS or report.keys() >= _SURFACE_KEYS
