"""The async Python client."""

from typing import Any

import gateway_handlers
import native_handlers

from cave_sdk import AsyncCave
from cave_sdk.behavior import BehaviorEngine

handlers = gateway_handlers.handlers | native_handlers.handlers


def client(config: dict[str, Any]) -> AsyncCave | BehaviorEngine:
    return BehaviorEngine(config["spec"]) if "spec" in config else AsyncCave(**config)
