"""Both behavior engines on generated inputs, through the harness and this repository's adapters."""

import json
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHOP = ROOT / "examples" / "shop"
BASE = "http://127.0.0.1:8000"
AGREE = {"$agree": True}
GRANTS = {"reset": "reset", "allow_reset": True, "allow_write": True}
AWKWARD = json.loads((ROOT / "tests/sdk_python/behavior/awkward.json").read_text())["schemas"]


def check(folder, operations, **top):
    path = folder / "generated.json"
    path.write_text(json.dumps({"config": {"base_url": BASE}, **top, "operations": operations}))
    command = [sys.executable, "-m", "sdk_parity", "check", "--config", ROOT / "parity" / "parity.toml"]
    command += ["--fixtures", path, "--sdk", "python", "--sdk", "typescript", "--timeout", "60"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[:4000] + done.stderr
    assert f"{len(operations)} passed" in done.stdout


def runnable(initial, transitions):
    """Those that some path enables, by a search forwards. The engines search backwards."""
    start = frozenset(initial.items())
    pending, seen, enabled = [start], {start}, set()
    while pending:
        state = dict(pending.pop())
        for step in transitions:
            is_bound = all(name in state for name in re.findall(r'"\$from": "(\w+)"', json.dumps(step)))
            if is_bound and step.get("requires", {}).items() <= state.items():
                enabled.add(step["id"])
                after = frozenset((state | step.get("set", {}) | step.get("capture", {})).items())
                pending += {after} - seen
                seen.add(after)
    return [step for step in transitions if step["id"] in enabled]


def test_a_model_is_refused_just_if_a_transition_can_never_run(tmp_path):
    choose = random.Random(0)

    def values():
        return {name: choose.randrange(2) for name in choose.sample("abcd", choose.randint(1, 2))}

    initial, operations = dict.fromkeys("abcd", 0), []
    for number in range(100):
        steps = [
            {"id": f"t{n}", "operationId": "reset", "requires": values(), "set": values()} for n in range(8)
        ]
        model = {"format": 1, "name": "m", "initial": initial, "transitions": steps}
        refusal = {"error": {"message": {"$regex": "Transition t. can never run.*"}}}
        expect = {"result": AGREE} if runnable(initial, steps) == steps else refusal
        operations.append({"name": str(number), "call": "plan", "args": [model], "expect": expect})
    assert 20 < sum("error" in operation["expect"] for operation in operations) < 80
    check(tmp_path, operations, config={"base_url": BASE, "spec": description(AWKWARD[0])})


def test_same_requests_and_report_on_generated_models_seeds_and_defects(tmp_path):
    choose = random.Random(0)
    shop = json.loads((SHOP / "shop.model.json").read_text())
    services = ["healthy", *runpy.run_path(str(SHOP / "shop.py"))["DEFECTS"]]
    capturing = [step for step in shop["transitions"] if "capture" in step]
    others = [step for step in shop["transitions"] if "capture" not in step]
    operations = []
    for number in range(200):
        transitions = capturing + choose.sample(others, choose.randint(7, len(others)))
        transitions = runnable(shop["initial"], transitions)
        choose.shuffle(transitions)
        if number % 3 == 0:  # Bodies are then generated from their schema.
            transitions = [
                {k: v for k, v in step.items() if k != "body" or step["id"] != "reserve"}
                for step in transitions
            ]
        budgets = {
            "seed": choose.randrange(2**32),
            "steps": choose.randint(6, 16),
            "paths": choose.randint(1, 3),
        }
        operations.append(
            {
                "name": str(number),
                "call": "run",
                "args": [BASE, shop | {"transitions": transitions}],
                "input": GRANTS | budgets | {"shrink_write": number % 10 > 0},
                "service": f"{SHOP / 'shop.py'}:{choose.choice(services)}",
                "expect": {"wire": AGREE, "result": AGREE},
            }
        )
    check(
        tmp_path, operations, config={"base_url": BASE, "spec": {"$include": str(SHOP / "shop.openapi.json")}}
    )


def description(probe):
    content = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/S"}}}}
    paths = {
        "/reset": {"post": {"operationId": "reset", "responses": {"204": {}}}},
        "/it": {
            "post": {"operationId": "answer", "responses": {"200": content}},
            "put": {
                "operationId": "take",
                "requestBody": content | {"required": True},
                "responses": {"204": {}},
            },
        },
    }
    # A contract's plain integers stop below 2^53, where the engines read a double anyway.
    schema = json.loads(
        json.dumps(probe["schema"]), parse_int=lambda n: int(n) if abs(int(n)) < 2**53 else float(n)
    )
    return {"openapi": probe["openapi"], "paths": paths, "components": {"schemas": {"S": schema}}}


def one_step(name, spec, operation, reply, outcome, **options):
    model = {"format": 1, "name": "it", "initial": {}, "steps": [{"id": "it", "operationId": operation}]}
    return {
        "name": name,
        "call": "run",
        "config": {"spec": spec},
        "args": [BASE, model],
        "input": GRANTS | options,
        "replies": [{"status": 204}, reply],
        "expect": {"wire": AGREE, "result": {"$contains": {"outcome": outcome, "fingerprint": AGREE}}},
    }


@pytest.mark.parametrize("as_yaml", [False, True])
def test_both_validators_give_the_same_right_answer_on_awkward_schemas(tmp_path, as_yaml):
    operations = []
    for probe in AWKWARD:
        spec = description(probe)
        if as_yaml:  # YAML 1.1 would read the last key as false.
            spec = "".join(f"{key}: {json.dumps(value)}\n" for key, value in spec.items()) + "no: no\n"
        invalid = [*probe["invalid"], *probe.get("not_json", [])]
        for outcome, bodies in (("passed", probe["valid"]), ("defect", invalid)):
            for body in bodies:
                reply = {"headers": {"content-type": "application/json"}, "text": body}
                operations.append(one_step(f"{probe['name']} {body}", spec, "answer", reply, outcome))
    check(tmp_path, operations)


def test_both_generate_the_same_values(tmp_path):
    operations = [
        one_step(f"{probe['name']} {seed}", description(probe), "take", {"status": 204}, "passed", seed=seed)
        for probe in AWKWARD
        for seed in range(5)
    ]
    check(tmp_path, operations)


def test_both_probe_with_the_same_requests(tmp_path):
    (tmp_path / "quiet.py").write_text(
        "def create():\n    return lambda environ, start: start('204 No Content', []) and []\n"
    )
    operations = [
        {
            "name": probe["name"],
            "call": "probe",
            "config": {"spec": description(probe)},
            "args": [BASE],
            "input": {"only": ["take"], "allow_write": True, "paths": 12},
            "service": "quiet.py:create",
            "expect": {"wire": AGREE, "result": AGREE},
        }
        for probe in AWKWARD
        if probe["name"] != "integers from 2^53 are doubles"  # No model can hold one, so none is sent.
    ]
    check(tmp_path, operations)
