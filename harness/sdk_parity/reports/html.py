"""The pages that `--html` writes. Each is one file, which loads nothing."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from click import unstyle

from ..model.cause import Cause
from ..model.verdict import CheckResult
from ..selection import found_in
from .causes import counted, partial_report
from .html_causes import Card, card, stale_card
from .html_rows import ORDER, Row, case_row, finding_row, method_row, setup_rows, warning_row
from .terminal import check_report, without_exchanges
from .text import inert

if TYPE_CHECKING:
    from ..fuzz.findings import FuzzResult
    from ..surface.survey import Survey


class _Content(NamedTuple):
    command: str
    subject: str
    """What a row is."""
    rows: list[Row]
    causes: list[Card]
    accepted: list[Card]
    report: list[str]
    """The terminal's. Without scripts, the page shows that."""
    closing: int = 1
    """How many of its last lines sum it up."""


def check_page(result: CheckResult, *, options: str = "") -> str:
    """`options` is what the command line needs to find the same contract again."""
    rows = _keyed(case_row(each, options) for each in result.cases)
    causes, accepted = _cards(*found_in(result), rows, "operation", f"parity check{options}")
    report = list(check_report(without_exchanges(result), options=options))
    return _page(result, _Content("check", "Operation", rows, causes, accepted, report))


def fuzz_page(result: "FuzzResult", *, options: str = "") -> str:
    from .fuzz import fuzz_report

    command = f"parity fuzz{options}"
    at_fault = {cause.id: cause.sdks for cause in result.causes}
    found: dict[str, list[Row]] = defaultdict(list)
    for finding in result.findings:
        row = finding_row(finding, result.sdks, at_fault[finding.cause])
        row["command"] = f"{command} --cause {inert(finding.cause)}"
        found[finding.cause].append(row)
    warnings = (warning_row(each, result.sdks) for each in result.warnings)
    rows = _keyed([*(row for group in found.values() for row in group), *warnings])
    causes = [card(each, found[each.id], "operation", command) for each in result.causes]
    causes += (stale_card(each, options) for each in result.stale)
    accepted = [card(each, [], "operation", command, accepted=True) for each in result.accepted]
    report = list(fuzz_report(result, options=options))
    return _page(
        result, _Content("fuzz", "Finding", rows, causes, accepted, report, 2 if result.unswept else 1)
    )


def surface_page(survey: "Survey", *, options: str = "") -> str:
    from .surface import surface_report

    rows = _keyed([*(method_row(survey, each) for each in survey.listed), *setup_rows(survey)])
    command = f"parity surface{options}"
    causes, accepted = _cards(survey.causes, survey.accepted_causes, rows, "method", command)
    report = list(surface_report(survey, options=options))
    return _page(survey, _Content("surface", "Method", rows, causes, accepted, report))


def _keyed(rows: Iterable[Row]) -> list[Row]:
    """The worst first, and each with a key of its own."""
    ordered = sorted(rows, key=lambda row: ORDER.index(row["status"]))
    for name, alike in _by_name(ordered).items():
        for number, row in enumerate(alike[1:], 2):
            row["key"] = f"{name} ({number})"
    return ordered


def _by_name(rows: Iterable[Row]) -> dict[str, list[Row]]:
    named = defaultdict(list)
    for row in rows:
        named[row["name"]].append(row)
    return named


def _cards(
    causes: Sequence[Cause], accepted: Sequence[Cause], rows: Sequence[Row], noun: str, command: str
) -> tuple[list[Card], list[Card]]:
    named = _by_name(row for row in rows if row["status"] != "pass")

    def rows_of(cause: Cause) -> list[Row]:
        return [row for name in cause.cases for row in named[inert(name)]]

    return (
        [card(each, rows_of(each), noun, command) for each in causes],
        [card(each, rows_of(each), noun, command, accepted=True) for each in accepted],
    )


def _headline(ok: bool, sdks: Sequence[str], content: _Content) -> str:
    if ok:
        return f"✓ {', '.join(sdks)} passed{' with accepted drift' * bool(content.accepted)}"
    at_fault = {name for each in content.causes for name in each["sdks"]}
    failed = ", ".join(name for name in sdks if name in at_fault) or "The run"
    return f"✗ {failed} failed" + (f": {counted(len(content.causes), 'cause')}" if content.causes else "")


def _page(result: "CheckResult | FuzzResult | Survey", content: _Content) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style, script = _template("page.css"), _template("page.js")
    sdks = list(map(inert, result.sdks))
    return environment.from_string(_template("page.html")).render(
        content._asdict(),
        ok=result.ok,
        sdks=sdks,
        headline=_headline(result.ok, sdks, content),
        summary=list(map(unstyle, content.report[-content.closing :])),
        partial=unstyle("".join(partial_report(result.partial))),
        report=unstyle("\n".join(content.report)),
        counts=Counter(row["status"] for row in content.rows),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
