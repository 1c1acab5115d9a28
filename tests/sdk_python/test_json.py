import enum
import json
import math
from types import MappingProxyType
from typing import Any

import pytest

from cave_sdk import BadResponseError, Cave, InvalidArgumentError


def nested(depth: int) -> bytes:
    return b"[" * depth + b"]" * depth


@pytest.mark.parametrize(
    "value", [math.nan, math.inf, {1: "a"}, {"a"}, object(), pytest.param(10**4300, id="huge")]
)
def test_what_json_cannot_hold_is_refused(gateway: Any, cave: Cave, value: object) -> None:
    with pytest.raises(InvalidArgumentError, match="body"):
        cave.raw("/x", {"value": [value]})
    with pytest.raises(InvalidArgumentError, match="args"):
        cave.retry_loop_breaker().record("find", value)
    assert gateway.requests == []


def test_a_cycle_is_refused(cave: Cave) -> None:
    body: dict[str, object] = {}
    body["left"] = body["right"] = body
    with pytest.raises(InvalidArgumentError, match="contains itself"):
        cave.raw("/x", body)


def test_tuples_mappings_and_enums_are_data(gateway: Any, cave: Cave) -> None:
    class Route(str, enum.Enum):  # noqa: UP042
        QUICK = "quick"

    cave.raw("/x", MappingProxyType({"stop": ("a", Route.QUICK)}), tool_session=Route.QUICK)
    assert gateway.requests[0]["body"] == {"stop": ["a", "quick"]}
    assert gateway.requests[0]["headers"]["x-cave-tool-session"] == "quick"


def test_the_depth_limit_of_an_argument(cave: Cave) -> None:
    assert cave.retry_loop_breaker().record("find", json.loads(nested(200))) == 1
    with pytest.raises(InvalidArgumentError, match="200 levels"):
        cave.retry_loop_breaker().record("find", json.loads(nested(201)))


@pytest.mark.parametrize("body", [nested(200), b"9" * 4300], ids=["depth", "digits"])
def test_a_reply_at_the_limits(gateway: Any, cave: Cave, body: bytes) -> None:
    gateway.answer(body)
    assert cave.raw("/x", {}) == json.loads(body)


@pytest.mark.parametrize(
    "body", [nested(201), nested(200_000), b"9" * 4301], ids=["deep", "deeper", "digits"]
)
def test_a_reply_past_the_limits(gateway: Any, cave: Cave, body: bytes) -> None:
    gateway.answer(body)
    with pytest.raises(BadResponseError):
        cave.raw("/x", {})
