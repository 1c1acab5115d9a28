"""The shop's defects are what they claim to be, and the real command finds them over HTTP."""

import importlib.util
import json
import pickle
import stat
import subprocess
import sys
import sysconfig
from collections import deque
from pathlib import Path

import httpx
import pytest

SOURCE = Path(__file__).parents[3] / "examples/shop/shop.py"
spec = importlib.util.spec_from_file_location("example_shop", SOURCE)
shop = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(shop)

MODEL = json.loads(shop.MODEL.read_bytes())
STEPS = {step["id"]: step for step in MODEL["transitions"]}
ROUTES = {
    operation["operationId"]: (method.upper(), path)
    for path, item in json.loads(shop.DESCRIPTION.read_bytes())["paths"].items()
    for method, operation in item.items()
}


def enabled(step, state):
    references = [
        *step.get("parameters", {}).values(),
        *(each["expected"] for each in step.get("assert", [])),
    ]
    return step.get("requires", {}).items() <= state.items() and all(r["$from"] in state for r in references)


def take(service, step, state):
    """The state after `step`, or None if it fails. It shares no code with the engine, so it can judge it."""
    method, path = ROUTES[step["operationId"]]
    parameters = {name: state[value["$from"]] for name, value in step.get("parameters", {}).items()}
    status, value = service.answer(method, path.format(**parameters), step.get("body"))
    if status != step["status"]:
        return None
    if any(value[each["pointer"][1:]] != state[each["expected"]["$from"]] for each in step.get("assert", [])):
        return None
    return state | {name: value[at[1:]] for name, at in step.get("capture", {}).items()} | step.get("set", {})


def failing_step(service, ids):
    """The number of the step that fails, from 1, or None."""
    state = MODEL["initial"]
    for number, name in enumerate(ids, 1):
        assert enabled(STEPS[name], state)
        if (state := take(service, STEPS[name], state)) is None:
            return number
    return None


def shortest_failure(service, limit):
    """Breadth-first over every path of up to `limit` steps."""
    queue, seen = deque([(pickle.dumps(service.store), MODEL["initial"], 1)]), set()
    while queue:
        store, state, length = queue.popleft()
        for step in STEPS.values():
            if not enabled(step, state):
                continue
            service.store = pickle.loads(store)
            if (after := take(service, step, state)) is None:
                return length
            if length < limit and (key := repr((service.store, sorted(after.items())))) not in seen:
                seen.add(key)
                queue.append((pickle.dumps(service.store), after, length + 1))
    return None


def run(service, model, report, *options):
    command = Path(sysconfig.get_path("scripts")) / "cave-behavior"
    grants = ["--reset-operation", "reset", "--allow-reset", "--allow-write", "--shrink-write"]
    with shop.serving(service) as base:
        inputs = [shop.DESCRIPTION, "--model", model, "--base", base, "--report", report]
        done = subprocess.run([command, "run", *inputs, *grants, *options], capture_output=True, text=True)
    assert done.stderr == ""
    return done, json.loads(report.read_bytes())


@pytest.mark.parametrize("name", shop.DEFECTS)
def test_the_stated_witness_fails_and_none_is_shorter(name):
    defect = shop.DEFECTS[name]
    assert failing_step(getattr(shop, name)(), defect.witness.split()) == defect.shortest
    assert shortest_failure(shop.create(name), defect.shortest) == defect.shortest


def test_no_path_of_eight_steps_fails_on_the_healthy_shop():
    assert shortest_failure(shop.healthy(), 8) is None


def test_an_unknown_defect_is_refused():
    with pytest.raises(ValueError, match="unknown defect 'updat'"):
        shop.create("updat")


def test_the_script_serves_the_chosen_defect():
    command = [sys.executable, SOURCE, "--port", "0", "--defect", "delete"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().strip(), trust_env=False) as client:
                assert client.post("/items", content=b"{").status_code == 400
                assert client.post("/items", json={"name": "lamp"}).status_code == 201
                assert client.delete("/items/1").status_code == 204
                assert client.get("/items/1").json() == {"id": 1, "name": "lamp"}
        finally:
            server.terminate()


def test_the_healthy_shop_passes(tmp_path):
    done, report = run(shop.healthy(), shop.MODEL, tmp_path / "report.json", "--paths", "10")
    assert done.returncode == 0
    assert report["complete"] and report["model_coverage_complete"]
    assert report["reset_count"] == report["paths_run"] > 1


@pytest.mark.parametrize("name", ["delete", "cache5", "hold7"])
def test_a_saved_witness_is_shortest_and_fails_only_on_its_defect(name, tmp_path):
    saved = tmp_path / "witness.json"
    done, report = run(shop.create(name), shop.MODEL, tmp_path / "found.json", "--save-repro", saved)
    assert done.returncode == 1
    assert report["property_failure_confirmed"]
    assert failing_step(shop.create(name), report["witness"]) == shop.DEFECTS[name].shortest
    assert len(report["witness"]) == shop.DEFECTS[name].shortest
    assert all(step in done.stdout for step in report["witness"])
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600

    done, again = run(shop.create(name), saved, tmp_path / "again.json")
    assert (done.returncode, again["fingerprint"]) == (1, report["fingerprint"])

    done, healthy = run(shop.healthy(), saved, tmp_path / "healthy.json")
    assert (done.returncode, healthy["complete"]) == (0, True)
