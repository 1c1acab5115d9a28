"""JUnit XML: one `testcase` for each case, covering all SDKs."""

from collections import Counter
from xml.etree import ElementTree

from click import unstyle

from ..model.verdict import CaseResult, CheckResult
from .terminal import case_report, headline
from .text import inert


def junit_xml(result: CheckResult, *, options: str = "") -> str:
    root = ElementTree.Element("testsuites", {"name": "parity", **_counts(result.cases)})
    suite = ElementTree.SubElement(root, "testsuite", {"name": "parity", **_counts(result.cases)})
    for each in result.cases:
        file = inert(each.case.scope.file)
        names = {"name": inert(each.case.name), "classname": file, "file": file, "line": str(each.case.line)}
        element = ElementTree.SubElement(suite, "testcase", names)
        if each.status == "pass":
            continue
        tag = {"known": "system-out", "fail": "failure", "error": "error"}[each.status]
        detail = ElementTree.SubElement(element, tag, {} if each.ok else {"message": headline(each)})
        detail.text = unstyle("\n".join(case_report(each, options=options)))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _counts(cases: list[CaseResult]) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    figures = {"tests": len(cases), "failures": counts["fail"], "errors": counts["error"], "skipped": 0}
    return {name: str(figure) for name, figure in figures.items()}
