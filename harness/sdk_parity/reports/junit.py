"""JUnit XML: one `testcase` for each case, covering all SDKs. It fits Jenkins' junit-10.xsd."""

from collections.abc import Iterable
from xml.etree import ElementTree

from click import unstyle

from ..model.verdict import CaseResult, CheckResult
from .terminal import case_report, check_report, headline
from .text import inert

_TAGS = {"skipped": "skipped", "fail": "failure", "error": "error"}


def junit_xml(result: CheckResult, *, options: str = "") -> str:
    tests = [_testcase(each, options) for each in result.cases]
    if result.red_elsewhere:
        tests.append(ElementTree.Element("testcase", name="other causes", classname="parity", time="0.000"))
        ElementTree.SubElement(tests[-1], "failure", message=inert(result.partial))
    counts = {tag: str(sum(test.find(tag) is not None for test in tests)) for tag in _TAGS.values()}
    totals = {
        "name": "parity",
        "tests": str(len(tests)),
        "failures": counts["failure"],
        "errors": counts["error"],
        "time": f"{sum(each.seconds for each in result.cases):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=counts["skipped"])
    if result.partial:
        properties = ElementTree.SubElement(suite, "properties")
        ElementTree.SubElement(properties, "property", name="partial", value=inert(result.partial))
    suite.extend(tests)
    ElementTree.SubElement(suite, "system-out").text = _text(check_report(result, options=options))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _testcase(result: CaseResult, options: str) -> ElementTree.Element:
    name, file = inert(result.case.name), inert(result.case.scope.file)
    test = ElementTree.Element("testcase", name=name, classname=file, time=f"{result.seconds:.3f}")
    if any(verdict.status != "pass" for verdict in result.verdicts.values()):
        tag = _TAGS.get(result.status, "system-out")
        detail = ElementTree.SubElement(test, tag, {} if result.ok else {"message": headline(result)})
        detail.text = _text(case_report(result, options=options))
    return test


def _text(lines: Iterable[str]) -> str:
    return unstyle("\n".join(lines))
