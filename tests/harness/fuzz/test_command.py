"""What `parity fuzz` saves, warns of, combines and leaves alone."""

import json

PYTHON = """
import uuid
import httpx

class Sdk:
    def __init__(self, config): self.url = config["base_url"].rstrip("/")
    def raw(self, id): return httpx.get(f"{self.url}/a/{id}").status_code > 0
    def limit(self, limit): return {"limit": limit, "id": uuid.uuid4().hex}
    def both(self, a, b): return a < 0 and b < 0
    def refuse(self, n):
        if n < 0: raise ValueError("must not be negative")

client = Sdk
"""
NODE = """
export const client = ({ base_url }) => ({
  raw: async (id) => (await fetch(`${base_url.replace(/\\/+$/, "")}/a/${id}`)).status > 0,
  limit: (limit) => ({ limit: limit || 10, id: crypto.randomUUID() }),
  both: () => false,
  refuse(n) { if (n < 0) throw new RangeError("too low"); },
});
"""
LIMIT = {"name": "limit", "args": [5]}


def fuzz(project, *operations, options=(), node=NODE):
    project.sdks(python=PYTHON, node=node)
    project.contract(*operations)
    return project.parity("fuzz", "--json", "out.json", *options, report="out.json")


def test_a_finding_shows_its_change_and_is_saved_ready_to_record(project):
    run = fuzz(project, LIMIT, options=["--save", "found.json"])
    assert run.code == 1
    assert (
        "likely: falsy values\n  with args[0]: 0\n  result.limit  /result/limit\n    python  0\n    node    10\n"
        in run.out
    )
    assert run.report["findings"][0]["observed"]["node"]["result"] == {"limit": 10, "id": {"$any": True}}
    saved = (project.folder / "found.json").read_text()
    assert [each["args"] for each in json.loads(saved)["operations"]] == [[0]]
    fuzz(project, LIMIT, options=["--save", "found.json"])
    assert (project.folder / "found.json").read_text() == saved
    assert project.parity("record", "--fixtures", "found.json").code == 1
    project.sdks(
        python=PYTHON,
        node=NODE.replace("limit || 10", "limit").replace("randomUUID()", 'randomUUID().replaceAll("-", "")'),
    )
    assert project.parity("record", "--fixtures", "found.json").code == 0
    assert project.check("--fixtures", "found.json").code == 0


def test_saving_into_the_contract_keeps_what_it_holds(project):
    fuzz(project, LIMIT, options=["--save", "fixtures.json"])
    operations = json.loads((project.folder / "fixtures.json").read_text())["operations"]
    assert [each["name"] for each in operations] == ["limit", "limit_fuzz_1"]


def test_known_drift_and_refusals_in_other_words_are_no_findings(project):
    known = {
        "name": "zero",
        "call": "limit",
        "args": [0],
        "known": {"node": {"at": ["/result/limit"], "reason": "old"}},
    }
    run = fuzz(project, LIMIT, known, {"name": "refuse", "args": [1]})
    assert (run.code, run.report["findings"]) == (0, [])
    assert run.report["tried"] > 20


def test_time_finds_what_needs_two_changes_and_shrinks_to_those(project):
    case = {"name": "both", "args": [1, 1]}
    assert fuzz(project, case).code == 0
    first, second = (
        fuzz(project, case, options=["--time", "2", "--seed", "3"]).report["findings"] for _ in "12"
    )
    assert [change["place"] for change in sorted(first[0]["changes"], key=str)] == ["args[0]", "args[1]"]
    assert first[0]["case"] == second[0]["case"]
    assert not (project.folder / ".hypothesis").exists()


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
