"""No data that a caller can read hides from the gate, and a client's plumbing is no data."""

from pathlib import Path

import pytest

ID = {"id": "x"}
READ = {
    "url_name": ID,
    "url_model": ID,
    "secret": ID,
    "array": {"items": [1, 2], **ID},
    "set": {"items": [1, 2], **ID},
    "map": {"kind": "a", **ID},
    "text": {"value": "a", **ID},
    "sequence": {"data": [1, 2], **ID},
    "stream_page": {"data": [1, 2], **ID},
    "stream_name": {"data": [1, 2], "has_more": False, **ID},
    "private_items": {"items": [1, 2], "total": 2, **ID},
    "other_list": {"items": ["x"], "warnings": [], "next_cursor": None},
    "iterable": ["x"],
    "nested_iterable": {"events": ["x"]},
    "nested_stream": {"events": ["x"]},
    "nested_deeply": [{"events": ["x"]}],
    "stream_of_streams": [["x"]],
    "managed": ID,
    "future": ID,
    "awaited_future": ID,
    "nested_future": ID,
    "dynamic": ID,
    "indexed": ID,
    "getter": {"kind": "a", **ID},
    "kept": ID,
    "document": {"_id": "x", "name": "a"},
    "exported": {"type": "a", **ID},
    "partly": {"kind": "a", **ID},
    "checked": {"status_code": 200, **ID},
}
"""Each method is given "x", and puts it where it might hide."""
HEALTHY = {
    "urls": {"expect": {"result": ["https://x.test/"] * 2}},
    "plain_stream": {"expect": {"result": [1, 2]}},
    "usage": {"args": ["x"], "expect": {"result": [1, 2]}},
    "subscription": {"expect": {"result": [1, 2]}},
    "auto_paged": {"drain": True, "expect": {"result": [1]}},
    "handle": {"expect": {"result": {}}},
    "literal_handle": {"expect": {"result": {}}},
    "empty": {"expect": {"result": [{}, {}, []]}},
    "mappings": {"expect": {"result": [{"id": 1}, {"id": 1}, {"id": 1}, {"id": "1"}]}},
    "repeats": {"expect": {"result": {"id": 1, "name": "a"}}},
    "point": {"expect": {"result": {"at": {"x": 1, "y": 2}}}},
    "binary": {"expect": {"result": {"status": 200, "body": {"$bytes": "YQ=="}}}},
    "failed_future": {"expect": {"error": {"message": "no"}}},
    "drained": {"drain": True, "expect": {"result": [1, 2]}},
    "send": {"input": {"from": 1, "type": 2, "id": 3}, "expect": {"result": [1, 2, 3]}},
    "spread": {"input": {"from": 1}, "expect": {"result": {"from": 1}}},
}
PRIVATE = "has no public field, and keeps its data private. Return its data from a handler"
UNREADABLE = {
    "sealed": f"the result cannot be read: a Sealed {PRIVATE}",
    "job": f"a Job {PRIVATE}",
    "compiled": PRIVATE,
    "masked": f"a Masked {PRIVATE}",
    "two_ids": "differ. Return its data from a handler",
    "two_items": 'has a field "items" that is not its own items',
    "broken": "Error: cut. Return its data from a handler",
    "rejected": "Error: no. Return its data from a handler",
    "endless": "does it ever end?",
    "cycle": "the result is cyclic",
}
SORTED = {"call": "sorted", "expect": {"result": {"created_at": 1, "metadata": {"created_at": 1}}}}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.sdks_from(Path(__file__).parent / "shapes")
    cases = {
        **{name: {"args": ["x"], "expect": {"result": result}} for name, result in READ.items()},
        **HEALTHY,
        **{name: {"expect": {"result": {"$any": True}}} for name in UNREADABLE},
        "by a key": {"args": ["createdAt"], **SORTED},
        "by another": {"args": ["name"], **SORTED},
    }
    project.contract(*({"name": name, **case} for name, case in cases.items()))
    return project.check()


@pytest.mark.parametrize("name", [*READ, *HEALTHY])
def test_it_is_read_whole(run, name):
    verdicts = [run.verdict(name, sdk) for sdk in ("python", "node")]
    assert [each["status"] for each in verdicts] == ["pass", "pass"], verdicts


@pytest.mark.parametrize("sdk", ["python", "node"])
@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_fails_whatever_is_expected(run, name, sdk):
    verdict = run.verdict(name, sdk)
    assert verdict["status"] == "error"
    assert UNREADABLE[name] in verdict["message"]


def test_a_note_says_why_a_key_kept_its_spelling(run):
    def notes(case):
        return {each["at"]: each.get("note") for each in run.verdict(case, "node")["differences"]}

    note = '"createdAt" keeps its spelling: it is a string in the case\'s arguments or replies'
    opaque = {"/result/metadata/created_at": None, "/result/metadata/createdAt": None}
    assert notes("by a key") == {"/result/created_at": note, "/result/createdAt": note, **opaque}
    assert notes("by another") == opaque
