"""The async Python client."""

from typing import Any

from cave_sdk import AsyncCave
from gateway_handlers import handlers

__all__ = ["client", "handlers"]


def client(config: dict[str, Any]) -> AsyncCave:
    return AsyncCave(**config)
