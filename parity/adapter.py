"""The sync Python client."""

from typing import Any

from gateway_handlers import handlers

from cave_sdk import Cave

__all__ = ["client", "handlers"]


def client(config: dict[str, Any]) -> Cave:
    return Cave(**config)
