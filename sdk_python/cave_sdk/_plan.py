"""Fetches the gateway's savings plan."""

from typing import Any

from ._call import Call, reply_object


def plan_call() -> Call[dict[str, Any]]:
    return Call("GET", "/sdk/v1/cave-plan", reply_object, auth="api-key")
