"""Planning, exploring and shrinking, against the example shop's logic with no HTTP in between."""

import copy
import json
import random
import runpy
import statistics
from pathlib import Path

import pytest

from cave_sdk.behavior._description import Description
from cave_sdk.behavior._errors import ModelError
from cave_sdk.behavior._machine import Machine
from cave_sdk.behavior._model import read_model
from cave_sdk.behavior._planning import plan_path
from cave_sdk.behavior._search import Outcome, Settings, search

FOLDER = Path(__file__).parents[3] / "examples/shop"
SHOP = runpy.run_path(str(FOLDER / "shop.py"))
DEFECTS = SHOP["DEFECTS"]
DESCRIPTION = Description((FOLDER / "shop.openapi.json").read_text())
SOURCE = json.loads((FOLDER / "shop.model.json").read_text())
TRANSITIONS = {step["id"]: step for step in SOURCE["transitions"]}
MODEL = read_model(SOURCE, DESCRIPTION)


def written(*steps):
    steps = [step | {"id": f"{step['id']}-{number}"} for number, step in enumerate(steps)]
    source = {"format": 1, "name": "written", "initial": SOURCE["initial"], "steps": steps}
    return read_model(source, DESCRIPTION)


def spell(ids):
    """Those transitions as steps, with a constant for each name that is expected."""
    steps, name = [], None
    for step in (copy.deepcopy(TRANSITIONS[each]) for each in ids):
        name = step.get("set", {}).get("name", name)
        if step["id"] == "read":
            step["assert"][0]["expected"] = name
        steps.append(step)
    return steps


def strip(step, *keys):
    return {key: value for key, value in step.items() if key not in keys}


def run(model, path, *defects):
    assert Machine(model).runnable_length(path) == len(path)
    service, known = SHOP["create"](*defects), dict(model.initial)

    def bind(value):
        return known[value["$from"]] if isinstance(value, dict) else value

    for executed, step in enumerate((model.steps[index] for index in path), 1):
        source = step.source
        parameters = {name: bind(value) for name, value in source.get("parameters", {}).items()}
        status, body = service.answer(step.method, step.path.format(**parameters), source.get("body"))
        if status != source["status"]:
            return Outcome("failed", executed, f"{step.id}:status")
        for each in source.get("assert", []):
            if (body[each["pointer"][1:]] == bind(each["expected"])) != (each["op"] == "eq"):
                return Outcome("failed", executed, f"{step.id}:{each['id']}")
        known |= {name: body[at[1:]] for name, at in source.get("capture", {}).items()} | step.set
    return Outcome("passed", len(path))


def find(model, *defects, seed=1, budget=32, may_repeat=True, override=None):
    """`override` gives the outcome of some runs, by their number from 1."""
    runs, outcome, sent = search(model, Settings(seed, 32, 100, budget, may_repeat)), None, 0
    while True:
        try:
            path = runs.send(outcome)
        except StopIteration as end:
            assert end.value.reset_count == sent
            return end.value
        sent += 1
        outcome = (override or {}).get(sent) or run(model, path, *defects)


def names(model, path):
    return " ".join(model.steps[index].id.split("-")[0] for index in path)


NOISY = written(*spell(["health", "create", "read", "reserve", "update_a", "pay", "read", "delete"]))


def test_a_plan_follows_its_seed_and_says_why_it_stopped():
    plan = plan_path(MODEL, 32, 7)
    assert plan == plan_path(MODEL, 32, 7) != plan_path(MODEL, 32, 8)
    assert (len(plan.path), plan.stop_reason) == (32, "step_budget")
    assert Machine(MODEL).runnable_length(plan.path) == 32
    once = plan_path(read_model(SOURCE | {"transitions": [TRANSITIONS["create"]]}, DESCRIPTION), 32, 7)
    assert (once.covered, once.stop_reason) == (("create",), "no_enabled_transition")


def test_written_steps_that_cannot_run_are_refused():
    with pytest.raises(ModelError, match="step read-2 cannot run"):
        plan_path(written(*spell(["create", "delete", "read"])), 32, 1)


def test_the_healthy_shop_passes_with_every_transition_covered():
    finding = find(MODEL)
    assert (finding.complete, finding.failure) == (True, None)
    assert finding.covered_transitions == tuple(TRANSITIONS)


@pytest.mark.parametrize("defect", DEFECTS)
def test_each_defect_gets_a_shortest_true_witness_in_few_resets(defect):
    findings = [find(MODEL, defect, seed=seed) for seed in range(10)]
    assert {(len(each.witness), each.confirmed, each.shrink_reason) for each in findings} == {
        (DEFECTS[defect].shortest, True, "local_minimum")
    }
    assert {run(MODEL, each.witness).kind for each in findings} == {"passed"}
    peer = {"update": 14, "delete": 16, "cancel2": 35, "cache5": 31, "hold7": 65}.get(defect, 64)
    assert statistics.median(each.resets_after_find for each in findings) <= peer / 2


def test_ids_and_names_decide_nothing():
    text = json.dumps(SOURCE).replace('"live"', '"10"').replace("item_id", "z").replace('"stock"', '"a"')
    source = json.loads(text)
    for number, step in enumerate(source["transitions"]):
        step["id"] = str(99 - number)
    renamed, plain = find(read_model(source, DESCRIPTION), "hold7"), find(MODEL, "hold7")
    assert (renamed.original, renamed.witness) == (plain.original, plain.witness)
    assert renamed.reset_count == plain.reset_count


def test_written_steps_shrink_in_four_resets():
    finding = find(NOISY, "update")
    assert names(NOISY, finding.witness) == "create update_a read"
    assert (len(finding.original), finding.reset_count) == (8, 4)


def test_undeclared_writes_go_only_with_their_whole_resource():
    ids = ["create", "update_b", "create", "update_b", "update_a", "read"]
    model = written(*(strip(step, "requires", "set") for step in spell(ids)))
    assert find(model, "update").witness == (2, 3, 4, 5)


@pytest.mark.parametrize("declared", [{"set": {"name": "a"}}, {"set": {}}])
def test_a_write_stays_if_nothing_else_explains_what_is_expected(declared):
    health, create, update, read = spell(["health", "create", "update_a", "read"])
    read["assert"][0] |= {"op": "ne", "expected": "first"}
    assert find(written(health, create, update | declared, read), "update").witness == (1, 2, 3)


def test_a_write_goes_if_the_preconditions_explain_what_is_expected():
    model = written(*spell(["create", "update_a", "delete", "read_gone"]))
    assert find(model, "delete").witness == (0, 2, 3)


def test_a_baseline_keeps_the_writes_that_balance():
    steps = spell(["reserve", "baseline", "cancel", "reserve", "hold", "release", "pay", "cancel", "reserve"])
    steps[1].pop("requires")
    model = written(*steps, TRANSITIONS["check"] | {"requires": {"open": True}})
    assert run(model, tuple(range(10))).kind == "passed"
    assert run(model, find(model, "hold7").witness).kind == "passed"


def test_a_write_with_no_preconditions_keeps_what_ended_the_one_before():
    steps = spell(["baseline", "reserve", "pay", "cancel", "reserve", "cancel", "check"])
    model = written(*steps[:4], strip(steps[4], "requires"), strip(steps[5], "requires"), steps[6])
    assert find(model, "refund7").witness == tuple(range(7))


@pytest.mark.parametrize("omitted", ["nothing", "some requires", "all requires", "requires and set"])
def test_no_witness_of_random_written_steps_fails_on_the_healthy_shop(omitted):
    chance, found = random.Random(omitted), 0
    for seed in range(60):
        steps = spell(MODEL.steps[index].id for index in plan_path(MODEL, 40, seed).path)
        keys = ("requires", "set") if omitted == "requires and set" else ("requires",)
        share = {"nothing": 0, "some requires": 0.4}.get(omitted, 1)
        model = written(*(strip(step, *keys) if chance.random() < share else step for step in steps))
        for defect in DEFECTS:
            finding = find(model, defect)
            found += finding.confirmed
            assert run(model, finding.witness).kind == "passed", names(model, finding.witness)
    assert found > 100


PASSED, BROKEN = Outcome("passed", 3), Outcome("incomplete", 0, reason="timeout")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"may_repeat": False}, (False, 7, "repeat_not_allowed", 1)),
        ({"budget": 0}, (True, 7, "budget", 3)),
        ({"budget": 1}, (True, 3, "local_minimum", 4)),
        ({"override": {1: BROKEN}}, (False, 0, None, 1)),
        ({"override": {2: PASSED}}, (False, 7, "not_reproduced", 2)),
        ({"override": {2: Outcome("failed", 1, "another")}}, (False, 7, "not_reproduced", 2)),
        ({"override": {3: BROKEN}}, (True, 7, "interrupted", 3)),
        ({"override": {4: BROKEN}}, (True, 3, "interrupted", 4)),
        ({"override": {4: PASSED}}, (False, 3, "not_reproduced", 4)),
    ],
)
def test_how_a_search_ends(options, expected):
    finding = find(NOISY, "update", **options)
    assert not finding.complete
    assert (finding.confirmed, len(finding.witness), finding.shrink_reason, finding.reset_count) == expected
