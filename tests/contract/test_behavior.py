"""Both behavior engines on generated inputs, through the harness and this repository's adapters."""

import json
import random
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

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
NODE = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": INTEGER, "next": {"$ref": "#/components/schemas/Node"}},
}
# (OpenAPI version, schema, bodies that satisfy it, bodies that do not), as JSON text.
AWKWARD = [
    ("3.0.3", STRING | {"nullable": True}, ["null", '""'], ["0"]),
    ("3.1.0", STRING | {"nullable": True}, ['""'], ["null"]),
    ("3.0.3", STRING | {"nullable": True, "enum": ["a"]}, ['"a"'], ["null"]),
    ("3.0.3", INTEGER | {"minimum": 1, "exclusiveMinimum": True}, ["2"], ["1"]),
    ("3.1.0", {"type": "number", "exclusiveMaximum": 1, "minimum": 0.5}, ["0.99"], ["1.0"]),
    ("3.1.0", STRING | {"format": "email"}, ['"no address"'], ["1"]),
    ("3.1.0", STRING | {"pattern": r"^\d+$"}, ['"12"'], ['"٣"', '"12\\n"']),
    ("3.1.0", STRING | {"pattern": r"^\w\s.$"}, ['"a\\ufeff😀"'], ['"é a"', '"a\\u0085a"', '"a \\u2028"']),
    ("3.1.0", STRING | {"pattern": r"^\p{Lu}(?<rest>[a-f]{2,4}|x+)$"}, ['"Éab"'], ['"éab"']),
    ("3.1.0", STRING | {"minLength": 2, "maxLength": 2}, ['"😀😀"'], ['"😀"']),
    ("3.1.0", {"type": "number", "multipleOf": 0.01}, ["0.07", "19.99", "1e308"], ["0.075"]),
    ("3.1.0", INTEGER, ["1.0", "1e2", "-0.0"], ["true", "1.5", "NaN", "1e400"]),
    ("3.1.0", INTEGER | {"maximum": 2**53 - 1}, ["9007199254740991"], ["9007199254740993"]),
    ("3.1.0", {"type": "array", "uniqueItems": True, "minItems": 2}, ["[1, true]", "[[0], [false]]"], ["[1, 1.0]", "[9007199254740992, 9007199254740993]"]),
    ("3.1.0", {"enum": [1, {"a": [0]}]}, ["1.0", '{"a": [0]}'], ["true", '{"a": [false]}']),
    ("3.1.0", {"type": "object", "required": ["toString", "constructor"]}, ['{"toString": 1, "constructor": 1}'], ["{}"]),
    ("3.1.0", {"type": "object", "properties": {"valueOf": INTEGER}, "additionalProperties": False}, ["{}"], ['{"__proto__": 1}']),
    ("3.1.0", {"type": "object", "patternProperties": {r"^\d$": INTEGER}, "additionalProperties": False, "minProperties": 1}, ['{"1": 1}'], ['{"٣": 1}', '{"1": ""}']),
    ("3.1.0", {"type": "object", "required": [""]}, ['{"": 1}'], ["{}"]),
    ("3.1.0", {"oneOf": [INTEGER, {"type": "number"}]}, ["1.5"], ["1"]),
    ("3.1.0", {"if": INTEGER, "then": {"minimum": 5}, "else": STRING, "not": {"const": 7}}, ["5", '""'], ["4", "7", "null"]),
    ("3.1.0", {"type": "array", "prefixItems": [STRING], "items": INTEGER, "contains": {"const": 3}, "minItems": 2}, ['["a", 3]'], ['["a", 1]', "[3, 3]"]),
    ("3.0.3", {"$ref": "#/components/schemas/Node"}, ['{"id": 1, "next": {"id": 2}}'], ['{"id": 1, "next": {}}']),
    ("3.1.0", {"allOf": [{"required": ["a"]}, {"dependentRequired": {"a": ["b"]}}], "type": "object"}, ['{"a": 1, "b": 1}'], ['{"a": 1}']),
]  # fmt: skip


def check(folder, operations, **top):
    path = folder / "generated.json"
    path.write_text(json.dumps({"config": {"base_url": BASE}, **top, "operations": operations}))
    command = [sys.executable, "-m", "sdk_parity", "check", "--config", ROOT / "parity" / "parity.toml"]
    command += ["--fixtures", path, "--sdk", "python", "--sdk", "typescript", "--timeout", "60"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[:4000] + done.stderr
    assert f"{len(operations)} passed" in done.stdout


def test_same_requests_and_report_on_generated_models_seeds_and_defects(tmp_path):
    choose = random.Random(0)
    shop = json.loads((SHOP / "shop.model.json").read_text())
    services = ["healthy", *runpy.run_path(str(SHOP / "shop.py"))["DEFECTS"]]
    capturing = [step for step in shop["transitions"] if "capture" in step]
    others = [step for step in shop["transitions"] if "capture" not in step]
    operations = []
    for number in range(200):
        transitions = capturing + choose.sample(others, choose.randint(7, len(others)))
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


def description(version, schema):
    content = {"content": {"application/json": {"schema": schema}}}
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
    return {"openapi": version, "paths": paths, "components": {"schemas": {"Node": NODE}}}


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
    for index, (version, schema, valid, invalid) in enumerate(AWKWARD):
        spec = description(version, schema)
        if as_yaml:  # YAML 1.1 would read the last key as false.
            spec = "".join(f"{key}: {json.dumps(value)}\n" for key, value in spec.items()) + "no: no\n"
        for outcome, bodies in (("passed", valid), ("defect", invalid)):
            for body in bodies:
                reply = {"headers": {"content-type": "application/json"}, "text": body}
                operations.append(one_step(f"{index} {body}", spec, "answer", reply, outcome))
    check(tmp_path, operations)


def test_both_generate_the_same_values(tmp_path):
    operations = [
        one_step(
            f"{index} {seed}", description(version, schema), "take", {"status": 204}, "passed", seed=seed
        )
        for index, (version, schema, _, _) in enumerate(AWKWARD)
        for seed in range(5)
    ]
    check(tmp_path, operations)
