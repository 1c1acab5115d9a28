"""What `parity fuzz` saves, warns of, combines and leaves alone."""

import json
import os

import pytest

from sdk_parity import api

PYTHON = """
import uuid
import httpx

class Sdk:
    def __init__(self, config): self.url = config["base_url"].rstrip("/")
    def raw(self, id): return httpx.get(f"{self.url}/a/{id}").status_code > 0
    def limit(self, limit): return {"limit": limit, "id": uuid.uuid4().hex}
    def both(self, a, b): return a < 0 and b < 0
    def name(self, text): return "\\0" in text
    def also(self, a, b): return self.both(a, b)
    def refuse(self, n):
        if n < 0: raise ValueError("must not be negative")

client = Sdk
"""
NODE = """
export const client = ({ base_url }) => ({
  raw: async (id) => (await fetch(`${base_url.replace(/\\/+$/, "")}/a/${id}`)).status > 0,
  limit: (limit) => ({ limit: limit || 10, id: crypto.randomUUID() }),
  both: () => false,
  also: () => false,
  name: () => false,
  refuse(n) { if (n < 0) throw new RangeError("too low"); },
});
"""
LIMIT = {"name": "limit", "args": [5]}


def fuzz(project, *operations, options=(), node=NODE):
    project.sdks(python=PYTHON, node=node)
    project.contract(*operations)
    return project.parity("fuzz", "--json", "out.json", *options, report="out.json")


def test_a_finding_shows_its_change_and_is_saved_ready_to_record(project):
    run = fuzz(project, LIMIT, options=["--save", "found.json", "-v"])
    assert run.code == 1
    assert (
        "likely: falsy values\n  with args[0]: 0\n  result.limit  /result/limit\n    python  0\n    node    10\n"
        in run.out
    )
    assert run.report["findings"][0]["observed"]["node"]["result"] == {"limit": 10, "id": {"$any": True}}
    saved = (project.folder / "found.json").read_text()
    assert [(each["args"], each["finding"]) for each in json.loads(saved)["operations"]] == [([0], True)]
    fuzz(project, LIMIT, options=["--save", "found.json"])
    assert (project.folder / "found.json").read_text() == saved
    assert project.parity("record", "--fixtures", "found.json").code == 1
    project.sdks(
        python=PYTHON,
        node=NODE.replace("limit || 10", "limit").replace("randomUUID()", 'randomUUID().replaceAll("-", "")'),
    )
    assert project.parity("record", "--fixtures", "found.json").code == 0
    assert project.check("--fixtures", "found.json").code == 0


PAGER = """
import time
import httpx

class Sdk:
    def __init__(self, config): self.url = config["base_url"].rstrip("/") + "/a"
    def more(self):
        try: return httpx.get(self.url, follow_redirects=True).json()["more"]
        except Exception: return False
    def get(self, n):
        if n < 0: raise ValueError("too low")
        self.more()
    def twice(self):
        if self.more() is True: time.sleep(FIX)
        self.more()
    def pages(self):
        for _ in range(FIX):
            if self.more() is not True: break

client = Sdk
"""
NODE_PAGER = """
export function client({ base_url }) {
  const more = () => fetch(`${base_url.replace(/\\/+$/, "")}/a`).then((r) => r.json()).then((r) => r.more).catch(() => false);
  return {
    async get(n) { if (n < 0 && FIX) throw new Error("Too low."); await more(); },
    async twice() { await more(); await more(); },
    async pages() { for (let n = 0; n < FIX && (await more()) === true; n++); },
  };
}
"""
LAST, MORE = {"body": {"more": False}}, {"body": {"more": True}}


@pytest.mark.parametrize(
    ("case", "before", "after", "replies"),
    [
        ({"name": "get", "args": [1], "response": {}}, (0, 0), 1, None),
        ({"name": "pages", "replies": [MORE, LAST]}, (2, 9), 2, [MORE | {"repeat": 2}]),
        ({"name": "pages", "replies": [LAST]}, (1, 9), 1, [MORE]),
        ({"name": "pages", "replies": [LAST]}, (1, 9), 9, [MORE, LAST]),
        ({"name": "twice", "replies": [LAST, LAST]}, (1, 0), 0, [MORE, LAST]),
    ],
    ids=["both refuse", "both stop early", "both stop at once", "both go on", "neither waits"],
)
def test_a_saved_finding_is_recorded_whichever_way_it_is_fixed(project, case, before, after, replies):
    def build(python, node):
        project.sdks(python=PAGER.replace("FIX", str(python)), node=NODE_PAGER.replace("FIX", str(node)))

    build(*before)
    project.contract(case)
    assert project.parity("fuzz", "--save", "found.json").code == 1
    saved = (project.folder / "found.json").read_text()
    assert project.parity("record", "--fixtures", "found.json").code == 1
    assert (project.folder / "found.json").read_text() == saved
    build(after, after)
    run = project.parity("record", "--fixtures", "found.json")
    assert run.code == 0, run.out
    assert json.loads((project.folder / "found.json").read_text())["operations"][0].get("replies") == replies
    assert project.check("--fixtures", "found.json").code == 0
    build(*before)
    assert project.check("--fixtures", "found.json").code == 1


def test_a_service_on_another_drive_is_saved_by_its_whole_path(project, monkeypatch):
    def no_way(path, start=None):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    project.sdks(python=PYTHON, node=NODE)
    service = project.write("app.py", "def make(): return lambda environ, start: []")
    project.contract(LIMIT | {"service": "app.py:make"})
    found = project.folder / "found.json"
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_way)
        api.fuzz(project.folder / "parity.toml", save=found)
    assert json.loads(found.read_text())["operations"][0]["service"] == f"{service.as_posix()}:make"
    assert project.parity("fuzz", "--fixtures", "found.json").code == 1


def test_saving_into_the_contract_keeps_what_it_holds(project):
    fuzz(project, LIMIT, options=["--save", "fixtures.json"])
    operations = json.loads((project.folder / "fixtures.json").read_text())["operations"]
    assert [each["name"] for each in operations] == ["limit", "limit_fuzz_1"]


def test_known_drift_and_refusals_in_other_words_are_no_findings(project):
    known = {
        "name": "zero",
        "call": "limit",
        "args": [0],
        "known": {"node": {"at": {"/result/limit": 10}, "reason": "old"}},
    }
    run = fuzz(project, LIMIT, known, {"name": "refuse", "args": [1]})
    assert (run.code, run.report["findings"]) == (0, [])
    assert run.report["tried"] > 20


@pytest.mark.parametrize("at", [{"/result/limit": 11}, ["/result/limit"]], ids=["another value", "no value"])
def test_known_accepts_only_the_value_that_it_pins(project, at):
    run = fuzz(project, LIMIT | {"args": [0], "known": {"node": {"at": at, "reason": "old"}}})
    assert [(each["changes"], each["at"]) for each in run.report["findings"]] == [([], "/result/limit")]


def test_time_finds_what_needs_two_changes_and_shrinks_to_those(project):
    case = {"name": "both", "args": [1, 1]}
    assert fuzz(project, case).code == 0
    first, second = (
        fuzz(project, case, options=["--time", "2", "--seed", "3"]).report["findings"] for _ in "12"
    )
    assert [change["place"] for change in sorted(first[0]["changes"], key=str)] == ["args[0]", "args[1]"]
    assert first[0]["case"] == second[0]["case"]


def test_combinations_with_one_cause_are_one_finding(project):
    cases = [{"name": name, "args": [1, 1]} for name in ("both", "also")]
    findings = fuzz(project, *cases, options=["--time", "2"]).report["findings"]
    assert [sorted(each["calls"]) for each in findings] == [["also", "both"]]


def test_no_drawn_text_holds_a_nul(project):
    run = fuzz(project, {"name": "name", "args": ["x"]}, options=["--time", "3"])
    assert (run.code, run.report["findings"]) == (0, [])
    assert run.report["tried"] > 100


def test_it_warns_of_an_id_that_every_sdk_leaves_unencoded(project):
    run = fuzz(project, {"name": "raw", "args": ["id1"], "replies": [{}]})
    assert "every SDK sends GET /v1/a/a/b?c: the argument escapes its path segment" in run.out


def test_one_sdk_is_not_enough(project):
    assert fuzz(project, LIMIT, options=["--sdk", "node"]).code == 2


def test_nothing_to_drain_beside_an_error_is_no_finding(project):
    python = """
import httpx

class Sdk:
    def __init__(self, config): self.url = config["base_url"].rstrip("/") + "/a"
    def pages(self):
        statuses = [httpx.get(self.url).status_code for _ in "12"]
        if 201 in statuses: return ["created"]
        return None if 204 in statuses else []

client = Sdk
"""
    node = """
export const client = ({ base_url }) => ({
  async pages() {
    const get = async () => (await fetch(`${base_url.replace(/\\/+$/, "")}/a`, { redirect: "manual" })).status;
    if ([await get(), await get()].includes(204)) throw new Error("no page");
    return [];
  },
});
"""
    project.sdks(python=python, node=node)
    project.contract({"name": "pages", "drain": True, "replies": [{}, {}]})
    run = project.parity("fuzz", "--json", "out.json", report="out.json")
    found = [(each["changes"][0]["value"], each["similar"]) for each in run.report["findings"]]
    assert found == [("reply 1: status 201", 1)]
