"""The pages that `--html` writes. Each is one file, which loads nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import TYPE_CHECKING

import jinja2
from click import unstyle

from ..model.verdict import CheckResult
from .html_rows import Row, case_row, fuzz_rows, surface_rows
from .terminal import check_report, without_exchanges
from .text import inert

if TYPE_CHECKING:
    from ..fuzz.findings import FuzzResult
    from ..surface.survey import Survey

_ORDER = ("error", "fail", "warning", "known", "hint", "pass")


def check_page(result: CheckResult) -> str:
    report = list(check_report(without_exchanges(result)))
    return _page("check", result.ok, result.sdks, map(case_row, result.cases), report)


def fuzz_page(result: "FuzzResult") -> str:
    from .fuzz import fuzz_report

    report = list(fuzz_report(result))
    return _page(
        "fuzz", result.ok, result.sdks, fuzz_rows(result), report, closing=2 if result.unswept else 1
    )


def surface_page(survey: "Survey") -> str:
    from .surface import surface_report

    report = list(surface_report(survey))
    return _page("surface", survey.ok, survey.sdks, surface_rows(survey), report, subject="Method")


def _page(
    command: str,
    ok: bool,
    sdks: Sequence[str],
    rows: Iterable[Row],
    report: list[str],
    *,
    subject: str = "Operation",
    closing: int = 1,
) -> str:
    """`report` is the terminal's. Its `closing` lines head the page; without scripts, all of it shows."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style, script = _template("page.css"), _template("page.js")
    ordered = sorted(rows, key=lambda row: _ORDER.index(row["status"]))
    return environment.from_string(_template("page.html")).render(
        command=command,
        ok=ok,
        sdks=list(map(inert, sdks)),
        subject=subject,
        summary=list(map(unstyle, report[-closing:])),
        report=unstyle("\n".join(report)),
        rows=ordered,
        counts=Counter(row["status"] for row in ordered),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
