"""Causes lead the reports of `check` and `record`, `--cause` selects one, and a partial run says so."""

import json
import re
from xml.etree import ElementTree

import pytest

PYTHON = """
import httpx
from urllib.parse import quote

def handler(client, input):
    url = f"http://api.test/v1/{input['kind']}/{quote(input['id'], safe='')}"
    return httpx.post(url, params={"limit": input["limit"]}, json={"count": input["count"]}).json()

client = lambda config: None
handlers = {"send": handler, "echo": lambda client, input: input["python"]}
"""
NODE = """
export const client = () => ({ ping() {} });
export const handlers = {
  echo: (_, input) => input.node,
  async send(_, { kind, id, limit, count }) {
    const reply = await fetch(`http://api.test/v1/${kind}/${id}?limit=${Math.min(limit, 100)}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ count: count || undefined }),
    });
    return reply.json();
  },
};
"""
SLIPS = [{"id": "a/b"}, {"limit": 500}, {"count": 0}, {}]


def send(number, *, recorded=True):
    given = {"kind": f"kind{number}", "id": "a", "limit": 1, "count": 1} | SLIPS[number % 4]
    wire = {
        "method": "POST",
        "path": f"/kind{number}/{given['id'].replace('/', '%2F')}",
        "query": {"limit": str(given["limit"])},
        "headers": {"content-type": "application/json"},
        "body": {"count": given["count"]},
    }
    case = {"name": f"op{number}", "call": "send", "input": given, "response": {}}
    return case | {"expect": {"wire": wire, "result": {}}} if recorded else case


def echo(name, expected, python, node, **more):
    given = {"python": python, "node": node}
    return {"name": name, "call": "echo", "input": given, "expect": {"result": expected}, **more}


KNOWN = echo("old", 1, 1, "1", known={"node": {"at": {"/result": "1"}, "reason": "Until version 2."}})


@pytest.fixture
def pair(project):
    project.sdks(python=PYTHON, node=NODE)
    return project


def record(project, *args):
    return project.parity("record", "--json", "out.json", *args, report="out.json")


def headings(run):
    return re.findall(r"(?m)^✗ .* \d+ operations?  \[(.+)\]$", run.out)


def test_three_slips_over_200_operations_are_three_causes_in_under_50_lines(pair):
    pair.contract(*map(send, range(200)))
    run = pair.check()
    causes = run.report["causes"]
    assert sorted((each["cases"], each["sdks"]) for each in causes) == [
        ([f"op{number}" for number in range(slip, 200, 4)], ["node"]) for slip in range(3)
    ]
    assert headings(run) == [each["id"] for each in causes]
    assert len(run.out.splitlines()) < 50
    assert run.out.endswith("✗ 200 operations in python, node: 50 passed, 150 failed\n")


def test_a_selected_cause_lists_its_cases_and_no_other(pair):
    pair.contract(*map(send, range(8)), KNOWN)
    (cause,) = (each for each in pair.check().report["causes"] if "op0" in each["cases"])
    run = pair.check("--cause", cause["id"])
    assert (run.code, run.report["causes"], list(run.statuses)) == (1, [cause], ["op0", "op4"])
    assert re.findall(r"(?m)^    (op\d)  fixtures", run.out) == ["op0", "op4"]
    assert f"partial: only {cause['id']} (--cause), which leaves out 2 red causes" in run.out
    assert len(re.findall(r"(?m)^[✗✓~] (op\d|old)  fixtures", pair.check("-v").out)) == 9


def test_accepted_drift_is_listed_and_selecting_it_hides_no_failure(pair):
    pair.contract(KNOWN, send(0))
    run = pair.check()
    (accepted,) = run.report["accepted"]
    assert (accepted["sdks"], accepted["cases"], accepted["reason"]) == (
        ["node"],
        ["old"],
        "Until version 2.",
    )
    assert f"[{accepted['id']}]\n    Until version 2.\n" in run.out
    assert run.places("old", "node") == ["/result"]
    run = pair.check("--cause", accepted["id"], "--junit", "out.xml")
    assert (run.code, run.report["ok"], list(run.statuses)) == (1, False, ["old"])
    assert ElementTree.parse(pair.folder / "out.xml").getroot().get("failures") == "1"
    assert pair.check("--cause", accepted["id"], "-k", "old").code == 0


@pytest.mark.parametrize("command", ["check", "record", "surface", "fuzz"])
def test_an_unknown_cause_is_an_error_and_writes_nothing(pair, command):
    path = pair.contract({"name": "a", "call": "echo", "input": {"python": 1, "node": 1}})
    before = path.read_bytes()
    run = pair.parity(command, "--cause", "nonesuch")
    assert (run.code, run.out, path.read_bytes()) == (2, "", before)
    assert 'this run has no cause "nonesuch"' in run.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-k", "a"], "1 of 2 operations (-k a)"),
        (["--shard", "2/2"], "1 of 2 operations (--shard 2/2)"),
        (["--sdk", "python"], "without node (--sdk)"),
    ],
)
def test_every_report_of_a_partial_run_says_so(pair, options, words):
    pair.contract(echo("a", 1, 1, 1), echo("b", 1, 1, 1))
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    run = pair.check(*options, "--junit", "out.xml", env=github)
    assert (run.code, run.report["partial"]) == (0, words)
    for text in (run.out, *((pair.folder / name).read_text("utf-8") for name in ("out.xml", "summary.md"))):
        assert f"This run was partial: {words}." in text


def test_record_gives_causes_a_count_and_the_lines_after_its_edit(pair):
    path = pair.contract(*(send(number, recorded=False) for number in range(3, 15)))
    run = record(pair)
    assert headings(run) == [each["id"] for each in run.report["causes"]]
    assert sorted(len(each["cases"]) for each in run.report["causes"]) == [3, 3, 3]
    assert ("op3" in run.out, run.out.splitlines()[-1]) == (False, "✗ 3 recorded, 9 not recorded")
    lines = path.read_text().split("\n")
    printed = re.findall(r"(op\d+)  fixtures.json:(\d+)", run.out)
    assert len(printed) == 3
    for name, line in [*printed, *((each["name"], each["line"]) for each in run.report["cases"])]:
        assert lines[int(line)].strip() == f'"name": "{name}",'
    cause = run.report["causes"][0]
    run = record(pair, "--cause", cause["id"])
    assert (run.code, re.findall(r"(op\d+)  fixtures", run.out)) == (1, cause["cases"])


def test_a_value_that_changes_in_one_sdk_alone_is_a_cause_of_record(project):
    project.sdks(
        python="import uuid\nclient = lambda config: None\nhandlers = {'id': lambda *_: {'id': str(uuid.uuid4())}}",
        node="export const client = () => ({ id: () => ({ id: '0b9e6f0a-5c1d-4e2f-8a3b-7c6d5e4f3a2b' }) });",
    )
    project.contract({"name": "a", "call": "id"}, {"name": "b", "call": "id"})
    run = record(project)
    (cause,) = run.report["causes"]
    assert (run.code, cause["cases"], headings(run)) == (1, ["a", "b"], [cause["id"]])
    assert "in python it changes" in run.out
    assert re.findall(r"(\w)  fixtures", record(project, "--cause", cause["id"]).out) == ["a", "b"]


def test_the_advised_update_rewrites_the_cases_of_its_cause_alone(pair):
    path = pair.contract(
        echo("a", {"size": 1}, {"size": 2}, {"size": 2}),
        echo("b", {"size": 1}, {"size": 2}, {"size": 2}),
        echo("other", {"name": "x"}, {}, {}),
    )
    advice = re.search(r"parity record (--update --cause \S+)", pair.check().out)
    run = record(pair, *advice[1].split())
    assert (run.code, "partial" in run.out) == (0, True)
    results = [each["expect"]["result"] for each in json.loads(path.read_text())["operations"]]
    assert results == [{"size": 2}, {"size": 2}, {"name": "x"}]


def test_surface_leads_with_causes_and_selecting_an_accepted_one_stays_red(project):
    project.sdks(
        python="class Client:\n  def ping(self): pass\n  def close(self): pass\nclient = lambda config: Client()",
        node="export const client = () => ({ ping() {}, extra() {} });",
        top='[surface.uneven]\nclose = "fetch owns the connections."',
    )
    project.contract({"name": "ping"})

    def surface(*args):
        github = {"GITHUB_ACTIONS": "true"}
        return project.parity("surface", "--json", "out.json", *args, report="out.json", env=github)

    run = surface()
    (cause,), (accepted,) = run.report["causes"], run.report["accepted_causes"]
    assert (cause["cases"], cause["sdks"], accepted["cases"]) == (["extra"], ["python"], ["close"])
    assert run.out.splitlines()[0].endswith(f"1 method  [{cause['id']}]")
    assert "    fetch owns the connections.\n" in run.out
    assert run.out.count("\n::error title=") == 1
    run = surface("--cause", accepted["id"])
    assert (run.code, run.report["causes"], "extra" in run.out) == (1, [], False)
    assert "leaves out 1 red cause" in run.out


def test_fuzz_selects_the_findings_of_one_cause(pair):
    pair.contract(send(3))

    def fuzz(*args):
        return pair.parity("fuzz", "--json", "out.json", *args, report="out.json")

    first, *others = fuzz().report["causes"]
    run = fuzz("--cause", first["id"])
    assert (run.code, run.report["causes"]) == (1, [first])
    assert {each["cause"] for each in run.report["findings"]} == {first["id"]}
    assert f"leaves out {len(others)} red cause" in run.out
