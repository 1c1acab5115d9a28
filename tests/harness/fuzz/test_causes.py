"""`[fuzz.accepted]` and `known` keep a cause quiet, and nothing else."""

import pytest

PYTHON = """
from urllib.parse import quote
import httpx

class Sdk:
    def __init__(self, config): self.url = config["base_url"].rstrip("/")
    def send(self, path):
        try: httpx.get(self.url + path, timeout=1)
        except httpx.HTTPError: pass
    def a(self, id): self.send("/a/x" + ID)
    def b(self, id): self.send("/b/x" + ID + "/c")

client = Sdk
"""
NODE = """
const strict = (id) => encodeURIComponent(id).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
export function client({ base_url }) {
  const options = () => ({ redirect: "manual", signal: AbortSignal.timeout(1000) });
  const send = (path) => fetch(base_url.replace(/\\/+$/, "") + path, options()).then(() => null, () => null);
  return { a: (id) => send(`/a/x${ID}`), b: (id) => send(`/b/x${ID}/c`) };
}
"""
A, B = ({"name": name, "args": ["id1"], "response": {}} for name in "ab")


def fuzz(project, *cases, python='quote(id, safe="")', node="id", accepted=(), options=()):
    top = "[fuzz.accepted]\n" + "".join(f'"{each}" = "old"\n' for each in accepted)
    project.sdks(python=PYTHON.replace("ID", python), node=NODE.replace("ID", node), top=top)
    project.contract(*cases)
    return project.parity("fuzz", "--json", "out.json", *options, report="out.json")


def summaries(run):
    return [each["summary"] for each in run.report["causes"]]


@pytest.fixture(scope="module")
def unescaped(new_project):
    run = fuzz(new_project(), A)
    assert summaries(run) == ["node leaves /, ? and # unescaped in a path"]
    assert run.out.startswith("✗ node leaves /, ? and # unescaped in a path")
    return run.report["causes"][0]["id"]


def test_an_accepted_cause_is_quiet_in_a_new_method(project, unescaped):
    run = fuzz(project, A, B, accepted=[unescaped])
    assert (run.code, run.report["findings"]) == (0, [])
    assert [(each["id"], each["cases"], each["reason"]) for each in run.report["accepted"]] == [
        (unescaped, ["a", "b"], "old")
    ]


def test_another_cause_in_the_same_place_is_red(project, unescaped):
    run = fuzz(project, A, node="id.toLowerCase()", accepted=[unescaped])
    assert (run.code, summaries(run)) == (1, ["node changes the letter case of the path"])


def test_the_same_kind_in_the_other_sdk_is_red(project, unescaped):
    run = fuzz(project, A, python="quote(id, safe='/?#')", node="strict(id)", accepted=[unescaped])
    assert (run.code, summaries(run)) == (1, ["python leaves /, ? and # unescaped in a path"])


def test_a_fixed_cause_is_stale_in_a_full_run_alone(project, unescaped):
    run = fuzz(project, A, B, node="strict(id)", accepted=[unescaped])
    assert (run.code, run.report["stale"], run.report["causes"]) == (1, [unescaped], [])
    assert fuzz(project, A, B, node="strict(id)", accepted=[unescaped], options=["-k", "a"]).code == 0


def test_known_excuses_its_cause_in_every_method_and_no_other_at_its_place(project):
    known = {"node": {"at": {"/wire/0/path": "/a/xid/1"}, "reason": "old"}}
    pinned = A | {"args": ["id/1"], "known": known}
    assert summaries(fuzz(project, pinned, B, python="quote(id, safe='')", node="encodeURI(id)")) == []
    lowered = fuzz(project, pinned, node="strict(id.toLowerCase()).replaceAll('%2F', '/')")
    assert (lowered.code, len(lowered.report["causes"])) == (1, 1)
