"""From happy-path cases alone, `parity fuzz` finds every kind of drift in pair/, and none in its healthy twin."""

import json
from pathlib import Path

import pytest

PAIR = Path(__file__).parent / "pair"
CONTRACT = json.loads((PAIR / "fixtures.json").read_text("utf-8"))
CASES = {case["name"]: case for case in CONTRACT["operations"]}

# For each method, the place where its fault shows.
KINDS = {
    "falsy values": {"set_quota": "/wire/0/body/limit", "set_topics": "/wire/0/body/topics"},
    "null and omitted": {"annotate": "/wire/0/body/note", "list_owned": "/wire/0/query", "cancel": "/wire/0"},
    "path segments": {"get_item": "/wire/0", "get_user": "/wire/0/path", "get_folder": "/wire/0"},
    "query": {"list_archived": "/wire/0/query", "list_in_states": "/wire/0/query", "search": "/wire/0/query"},
    "numbers": {"set_rate": "/wire/0/form", "get_counter": "/result", "get_shard": "/wire/0/path"},
    "rounding": {"charge": "/wire/0/body/cents"},
    "text": {
        "post_message": "/wire/0/body/length",
        "index_fields": "/wire/0/body/order",
        "set_title": "/wire/0/body/title",
    },
    "user keys": {"set_metadata": "/wire/0/body/metadata"},
    "dates": {"schedule": "/wire/0/body/at", "get_expiry": "/result"},
    "base URL": {"get_health": "/wire/0/path", "get_version": "/wire/0/path"},
    "headers": {"get_profile": "/wire/0/headers"},
    "odd replies": {"purge": "/error", "get_report": "/error", "get_job": "/error"},
    "retries": {"create_order": "/wire/1", "get_stock": "/wire/1", "create_payment": "/wire/1/headers"},
    "pages": {"list_files": "/wire", "list_groups": "/wire"},
    "streams": {"watch_chat": "/result", "watch_logs": "/result", "watch_alerts": "/result"},
    "uploads": {"upload_table": "/wire/0/parts", "upload_backup": "/wire/0/parts"},
    "redirects": {"download": "/wire/1/headers"},
}
FAULTS = [
    pytest.param(call, at, id=f"{kind}: {call}")
    for kind, calls in KINDS.items()
    for call, at in calls.items()
]


def twin(project, name):
    for file in PAIR.glob("*.*"):
        project.write(file.name, file.read_text("utf-8").replace('TWIN = "healthy"', f'TWIN = "{name}"'))
    return project


def fuzz(project):
    run = project.parity("fuzz", "--seed", "1", "--json", "fuzz.json", report="fuzz.json")
    assert run.report, run.err
    return run


def knobs(case):
    """Each thing that one change can touch, as JSON text so that `false` is not `0`."""
    replies = {key: case[key] for key in ("response", "replies", "transport") if key in case}
    if list(replies) == ["response"]:
        replies = {"replies": [{"body": case["response"]}]}
    values = {
        **{f"args/{index}": value for index, value in enumerate(case.get("args", []))},
        **{f"input/{name}": value for name, value in case.get("input", {}).items()},
        **{f"config/{name}": value for name, value in (CONTRACT["config"] | case.get("config", {})).items()},
        "replies": replies,
    }
    return {place: json.dumps(value, sort_keys=True) for place, value in values.items()}


def changes(finding):
    before, after = knobs(CASES[finding["call"]]), knobs(finding["case"])
    return sorted(place for place in before | after if before.get(place) != after.get(place))


@pytest.fixture(scope="module")
def twins(new_project):
    return {name: twin(new_project(), name) for name in ("healthy", "drifted")}


@pytest.fixture(scope="module")
def drifted(twins):
    return fuzz(twins["drifted"])


def test_every_case_has_a_kind():
    assert [call for calls in KINDS.values() for call in calls] == list(CASES)


@pytest.mark.parametrize("name", ["healthy", "drifted"])
def test_the_gate_is_green(twins, name):
    run = twins[name].check()
    assert run.statuses == {case: {"python": "pass", "node": "pass"} for case in CASES}
    assert run.code == 0


def test_findings_are_red(drifted):
    assert (drifted.code, drifted.report["ok"]) == (1, False)


@pytest.mark.parametrize(("call", "at"), FAULTS)
def test_the_fault_is_found_with_one_change(drifted, call, at):
    found = [(each["at"], changes(each)) for each in drifted.report["findings"] if each["call"] == call]
    assert any(f"{place}/".startswith(f"{at}/") and len(changed) == 1 for place, changed in found), found


def test_the_healthy_twin_gives_no_finding(twins):
    run = fuzz(twins["healthy"])
    assert run.report["findings"] == []
    assert run.report["tried"] > len(CASES)
    assert (run.code, run.report["ok"]) == (0, True)


def test_the_same_seed_gives_the_same_findings(twins, drifted):
    def findings(run):
        # `observed` is left out: it holds the random idempotency keys of create_payment.
        return [(each["call"], each["at"], each["case"]) for each in run.report["findings"]]

    assert findings(fuzz(twins["drifted"])) == findings(drifted) != []
