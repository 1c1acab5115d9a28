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
LOOSE = {"/waits_ms": {"$any": True}, "/result": {"$any": True}}
"""The twins hold their data in unlike ways on purpose."""
HEALTHY = {
    "cycle": {"expect": {"result": {"again": {"$cycle": True}}}},
    "urls": {"expect": {"result": ["https://x.test/"] * 2}},
    "plain_stream": {"expect": {"result": [1, 2]}},
    "usage": {"args": ["x"], "expect": {"result": [1, 2]}},
    "subscription": {"expect": {"result": [1, 2]}},
    "auto_paged": {"drain": True, "expect": {"result": [1], "also": LOOSE}},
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
    "two_ids": "differ. Return its data from a handler",
    "two_items": 'has a field "items" that is not its own items',
    "broken": "Error: cut. Return its data from a handler",
    "rejected": "Error: no. Return its data from a handler",
    "endless": "does it ever end?",
}
SORTED = {"call": "sorted", "expect": {"result": {"created_at": 1, "metadata": {"created_at": 1}}}}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.sdks_from(Path(__file__).parent / "shapes", settings='mode = "mixed"')
    cases = {
        **{
            name: {"args": ["x"], "expect": {"result": result, "also": LOOSE}}
            for name, result in READ.items()
        },
        **HEALTHY,
        **{name: {"expect": {"result": {"$any": True}}} for name in UNREADABLE},
        "by a key": {"args": ["createdAt"], **SORTED},
        **{
            f"{name}, {how}": {
                "call": name,
                "args": ["a", other],
                "response": ["a"],
                "expect": {"result": result},
            }
            for name, result in (("job", {"job": {}}), ("masked", "***"))
            for how, other in (("alike", "a"), ("unlike", "b"))
        },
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


@pytest.mark.parametrize("name", ["job", "masked"])
def test_what_a_handle_took_from_a_reply_must_agree(run, name):
    assert run.places(f"{name}, alike", "node") == ["/wire/0"]  # The reply is only there to be held.
    assert [at.rpartition("/")[2] for at in run.places(f"{name}, unlike", "node")] == ["0", "$private"]


def test_a_key_is_renamed_whatever_the_case_holds_but_not_under_an_opaque_one(run):
    assert run.places("by a key", "node") == ["/result/metadata/created_at", "/result/metadata/createdAt"]
