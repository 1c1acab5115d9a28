"""The sync Python client."""

from typing import Any

from cave_sdk import Cave
from gateway_handlers import handlers

__all__ = ["client", "handlers"]


def client(config: dict[str, Any]) -> Cave:
    return Cave(**config)
