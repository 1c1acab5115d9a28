"""The async Python client."""

from typing import Any

from gateway_handlers import handlers

from cave_sdk import AsyncCave

__all__ = ["client", "handlers"]


def client(config: dict[str, Any]) -> AsyncCave:
    return AsyncCave(**config)
