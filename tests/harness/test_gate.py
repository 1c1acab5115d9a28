"""One SDK drifts, and the gate goes red for that SDK alone, at that place, under both transports."""

import pytest

DRIFTS = {
    "true_as_1": ["/wire/0/body/flag"],
    "dropped_0": ["/wire/0/body/count"],
    "null_for_omitted": ["/wire/0/body/note"],
    "omitted_for_null": ["/wire/0/body/parent"],
    "extra_header": ["/wire/0/headers/x-extra"],
    "missing_header": ["/wire/0/headers/authorization"],
    "doubled_header": ["/wire/0/headers/authorization"],
    "path_spelling": ["/wire/0/path"],
    "lost_prefix": ["/wire/0/path"],
    "query": ["/wire/0/query/page"],
    "method": ["/wire/0/method"],
    "host": ["/wire/0/base"],
    "swallowed_second_request": ["/wire/1"],
    "no_request": ["/wire/0"],
    "extra_null_field": ["/result/extra_field"],
    "renamed_metadata_key": ["/result/metadata/user_key", "/result/metadata/userKey"],
    "rounded_integer": ["/result/size"],
    "missing_method": [],
}
HARMLESS = ["nothing", "key_order", "white_space", "one_point_zero", "prints"]
OTHER = {"python": "node", "node": "python"}
HEADERS = {"authorization": "Bearer fake-key", "content-type": "application/json"}


def save_item(name, **config):
    fields = {"flag": True, "count": 0, "parent": None}
    item = {"item_id": "a!", "size": 9007199254740993, "metadata": {"user_key": 1}}
    wire = {"method": "POST", "path": "/items/a%21?page=1", "headers": "standard", "body": fields}
    return {
        "name": name,
        "call": "save_item",
        "config": config,
        "args": ["a!"],
        "input": fields,
        "response": item,
        "expect": {"wire": wire, "result": item},
    }


@pytest.fixture(scope="module")
def run(new_project, transport):
    project = new_project()
    project.toy(settings=transport)
    cases = [save_item(f"{sdk} {drift}", **{sdk: drift}) for sdk in OTHER for drift in (*DRIFTS, *HARMLESS)]
    project.contract(*cases, standard=HEADERS)
    return project.check()


@pytest.mark.parametrize("sdk", OTHER)
@pytest.mark.parametrize("drift", DRIFTS)
def test_drift_is_red_in_its_sdk_and_place(run, sdk, drift):
    assert (run.code, run.report["ok"]) == (1, False)
    assert run.statuses[f"{sdk} {drift}"] == {sdk: "fail", OTHER[sdk]: "pass"}
    assert run.places(f"{sdk} {drift}", sdk) == DRIFTS[drift]


@pytest.mark.parametrize("sdk", OTHER)
@pytest.mark.parametrize("change", HARMLESS)
def test_another_spelling_of_the_same_json_is_green(run, sdk, change):
    assert run.statuses[f"{sdk} {change}"] == {"python": "pass", "node": "pass"}


@pytest.mark.parametrize("sdk", OTHER)
def test_a_missing_method_is_named(run, sdk):
    assert "save_item" in run.verdict(f"{sdk} missing_method", sdk)["message"]


def test_the_report_says_who_is_the_odd_one_out(project):
    project.toy()
    project.contract(save_item("fine"), save_item("save", node="path_spelling"), standard=HEADERS)
    run = project.check()
    line = run.report["cases"][1]["line"]
    assert (project.folder / "fixtures.json").read_text().split("\n")[line].strip() == '"name": "save",'
    (cause,) = run.report["causes"]
    assert run.out == (
        f"✗ {cause['summary']:<58} 1 operation  [{cause['id']}]\n"
        f"    e.g. save  fixtures.json:{line}\n"
        "      request 1, path   python  /items/a%21    (as expected)\n"
        "                        node    /items/a!    (same meaning, other spelling)\n"
        "      rerun: parity check -k save\n"
        f"    all of them: parity check --cause {cause['id']}\n"
        "\n"
        "✗ 2 operations in python, node: 1 passed, 1 failed\n"
    )


def test_sdks_that_agree_against_the_contract_point_to_record(project):
    project.toy()
    project.contract(save_item("save", python="method", node="method"), standard=HEADERS)
    assert "parity record --update -k save" in project.check().out


def test_selection_by_name_and_sdk(project):
    project.toy()
    project.contract(save_item("good"), save_item("bad [1]", node="method"), standard=HEADERS)
    assert project.check("-k", "go*").statuses == {"good": {"python": "pass", "node": "pass"}}
    assert project.check("-k", "bad [1]").code == 1
    assert project.check("--sdk", "python").code == 0
    assert project.check("-k", "nothing*").code == 2
    assert project.check("--sdk", "ruby").code == 2


def test_a_case_with_no_expectation_is_red(project):
    project.toy()
    project.contract({"name": "echo", "args": [1]})
    run = project.check()
    assert run.code == 1
    assert "not recorded yet" in run.out


def test_verbose_shows_the_whole_exchange_of_a_green_case(project):
    project.toy()
    project.contract(save_item("save"), standard=HEADERS)
    out = project.check("-v").out
    assert out.count('"path": "/items/a%21"') == 2
    assert out.count('"size": 9007199254740993') == 2


def test_a_run_that_cannot_finish_leaves_no_earlier_report(project):
    project.toy()
    project.contract(save_item("save"), standard=HEADERS)
    assert project.check().report["ok"]
    project.write("fixtures.json", "{")
    assert project.check().report is None
