"""The sync Python client."""

from typing import Any

import gateway_handlers
import native_handlers

from cave_sdk import Cave
from cave_sdk.behavior import BehaviorEngine

handlers = gateway_handlers.handlers | native_handlers.handlers


def client(config: dict[str, Any]) -> Cave | BehaviorEngine:
    return BehaviorEngine(config["spec"]) if "spec" in config else Cave(**config)
