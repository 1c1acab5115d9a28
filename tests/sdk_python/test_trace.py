import asyncio
import math
import time
from typing import Any

import pytest

from cave_sdk import AsyncCave, Cave, InvalidArgumentError

pytestmark = pytest.mark.anyio


async def test_a_tools_own_exception_outlives_a_failed_event(gateway: Any, connect: Any, settle: Any) -> None:
    def fail() -> None:
        raise failure

    failure = LookupError("no such card")
    gateway.answer(b"", status=500)
    with pytest.raises(LookupError) as caught:
        await settle(connect().trace().tool("renew", fail))
    assert caught.value is failure
    assert caught.value.__context__ is None


def test_a_tool_is_timed_but_not_limited(gateway: Any, cave: Cave) -> None:
    cave.trace().tool("wait", lambda: time.sleep(0.3), timeout_ms=250)
    assert 300 <= gateway.requests[0]["body"]["duration_ms"] < 5000


@pytest.mark.parametrize("wrong", [{"options": {"ratio": math.nan}}, {"timeout_ms": 0}])
def test_a_tool_with_a_bad_argument_does_not_run(cave: Cave, wrong: Any) -> None:
    with pytest.raises(InvalidArgumentError):
        cave.trace().tool("renew", lambda: pytest.fail("the tool ran"), **wrong)


async def test_concurrent_tools_are_numbered_as_they_start(gateway: Any, settings: Any) -> None:
    async with AsyncCave(**settings) as cave:
        trace, finished = cave.trace(), asyncio.Event()
        slow = asyncio.create_task(trace.tool("slow", finished.wait))
        await asyncio.sleep(0)
        assert await trace.tool("quick", lambda: 7) == 7
        finished.set()
        assert await slow is True
    events = [(request["body"]["name"], request["body"]["sequence"]) for request in gateway.requests]
    assert events == [("quick", 2), ("slow", 1)]
