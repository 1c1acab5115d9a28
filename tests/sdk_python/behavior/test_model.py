import copy
import functools
from typing import Any

import pytest

from cave_sdk import InvalidArgumentError
from cave_sdk.behavior import BehaviorEngine, GrantError, ModelError
from cave_sdk.behavior._assertions import holds
from cave_sdk.behavior._values import MISSING

ANSWERS = {"responses": {"200": {}, "400": {}}}
PUT = {
    "operationId": "put",
    "parameters": [{"name": "n", "in": "query", "schema": {"type": "integer"}}],
    "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
}
ENGINE = BehaviorEngine(
    {"openapi": "3.1.0", "paths": {"/": {"get": {"operationId": "get"} | ANSWERS, "put": PUT | ANSWERS}}}
)
FIRST = {"id": "first", "operationId": "get", "capture": {"c": "/c"}}
LOOP: list[Any] = []
LOOP.append(LOOP)


def model(**step: Any) -> dict[str, Any]:
    steps = [FIRST, {"id": "s", "operationId": "put"} | step]
    return {"format": 1, "name": "m", "initial": {"word": "w"}, "steps": steps}


def asserting(op: str, **more: Any) -> dict[str, Any]:
    return model(**{"assert": [{"id": "a", "pointer": "", "op": op} | more]})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (model() | {"format": True}, "format must be 1"),
        (model() | {"extra": 1}, 'unknown key "extra"'),
        (model() | {"transitions": [FIRST]}, "either steps or transitions"),
        (model() | {"steps": []}, "1 to 64 items"),
        (model() | {"steps": [FIRST | {"id": f"s{n}"} for n in range(65)]}, "1 to 64 items"),
        (model() | {"initial": {f"v{n}": 0 for n in range(33)}}, "more than 32 state variables"),
        (model(capture={f"v{n}": "" for n in range(63)}), "more than 64 state variables and captures"),
        (model(id="first"), "repeats the id first"),
        (model(id="s\n"), r"steps\[1\].id must match"),
        (model(set={"other": 1}), "not in model.initial"),
        (model(requires=None), "requires must be an object"),
        (model(requires={"word": "other"}), "cannot run"),
        (model(capture={"word": "/a"}), "would overwrite"),
        (model(capture={"d": "a"}), "must be a JSON Pointer"),
        (model(body={"$from": "d"}, capture={"d": ""}), "nor captured before it"),
        (model(body={"$from": "c", "x": 1}), "alone in its object"),
        (model(body=[], parameters={"n": {"$from": "c"}}), "breaks its schema"),
        (model(parameters={"n": {"$from": "word"}}), "breaks its schema"),
        (model(body=[], negative=True, status=200), "from 400 to 499"),
        (model(status=True), "from 200 to 599"),
        (asserting("eq"), "needs an expected value"),
        (asserting("exists", expected=1), "takes no expected value"),
        (asserting("length", expected=-1), "not negative"),
        (asserting("gte", expected=True), "needs a number"),
        (asserting("lte", expected={"$from": "word"}), "needs a number"),
        (model(**{"assert": [{"id": f"a{n}", "pointer": "", "op": "exists"} for n in range(33)]}), "0 to 32"),
        *[(model(body={"a": v}), "not strict JSON") for v in [float("nan"), (), b"", {1: 1}, "\ud800", {1}]],
        *[(model(body={"a": v}), r"past 2\^53-1") for v in [2**53, -1e16]],
        (model(body=LOOP), "contains itself"),
        (model(body={"a": "é" * 33_000}), "64 KiB"),
        (model(body=functools.reduce(lambda inner, _: [inner] * 9, range(30), [])), "64 KiB"),
    ],
)
def test_a_wrong_model_is_refused(data: Any, message: str) -> None:
    with pytest.raises(ModelError, match=message):
        ENGINE.plan(data)


@pytest.mark.parametrize(
    "options",
    [{"allow_write": 1}, {"allow_write": None}, {"allowWrite": True}, {"steps": 65}, {"seed": True}],
)
def test_a_wrong_option_is_refused(options: dict[str, Any]) -> None:
    with pytest.raises(InvalidArgumentError, match=next(iter(options))):
        ENGINE.plan(model(), **options)


def test_planning_checks_permissions_only_when_asked_and_leaves_the_model_alone() -> None:
    data = model(status=200.0)
    before = copy.deepcopy(data)
    assert ENGINE.plan(data, 8, 1, True, allow_write=True) == ENGINE.plan(data, 8, 1)
    assert data == before
    with pytest.raises(GrantError, match="allow-write"):
        ENGINE.plan(data, 8, 1, True)


@pytest.mark.parametrize(
    ("op", "expected", "good", "bad"),
    [
        ("eq", 1, [1.0], [True, "1", MISSING]),
        ("eq", None, [None], [MISSING]),
        ("ne", 1, [True, None], [1, MISSING]),
        ("exists", None, [None, False], [MISSING]),
        ("absent", None, [MISSING], [None]),
        ("length", 1, ["😀", [[]]], [{"a": 1}, 1, "ab", MISSING]),
        ("gte", 1, [1, 1.5], [True, "2", 0, MISSING]),
        ("lte", 1, [1, -1], [None, False, 2, MISSING]),
    ],
)
def test_assertion_ops(op: str, expected: Any, good: list[Any], bad: list[Any]) -> None:
    assert [holds(op, actual, expected) for actual in good + bad] == [True] * len(good) + [False] * len(bad)
