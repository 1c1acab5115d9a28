"""The sync Python client."""

from typing import Any

from gateway_handlers import handlers

from cave_sdk import Cave
from cave_sdk.behavior import BehaviorEngine

__all__ = ["client", "handlers"]


def client(config: dict[str, Any]) -> Cave | BehaviorEngine:
    return BehaviorEngine(config["spec"]) if "spec" in config else Cave(**config)
