"""The Python half of a tuned hand-written gate: pytest and respx, one client and one route for all cases."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import pytest
import respx
from small_sdk import client

CONTRACT = json.loads(Path("fixtures.json").read_bytes())
SDK = client(CONTRACT["config"])
DEFAULTS = {"host", "accept", "accept-encoding", "connection", "user-agent", "content-length"}
exchange: dict[str, Any] = {}


def answer(request: httpx.Request) -> httpx.Response:
    exchange["requests"].append(request)
    return httpx.Response(200, json=exchange["response"])


@pytest.fixture(scope="module")
def router() -> Iterator[respx.MockRouter]:
    with respx.mock(assert_all_called=False) as mock:
        mock.route().mock(side_effect=answer)
        yield mock


@pytest.mark.parametrize(
    "case", CONTRACT["operations"], ids=[each["name"] for each in CONTRACT["operations"]]
)
def test_operation(router: respx.MockRouter, case: dict[str, Any]) -> None:
    router.reset()
    exchange.update(requests=[], response=case["response"])
    result = getattr(SDK, case["call"])(**case["input"])
    (request,), wire = exchange["requests"], case["expect"]["wire"]
    assert (request.method, request.url.raw_path.partition(b"?")[0].decode()) == (
        wire["method"],
        wire["path"],
    )
    assert dict(request.url.params) == wire.get("query", {})
    assert {name: v for name, v in request.headers.items() if name not in DEFAULTS} == CONTRACT[
        wire["headers"]
    ]
    assert json.loads(request.content or "null") == wire.get("body")
    assert result == case["expect"]["result"]
