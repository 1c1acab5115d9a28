"""Sync and async clients for the Cave LLM gateway."""

import typing

from ._artifacts import Artifacts, AsyncArtifacts
from ._assembly import Assembly, Slot
from ._bedrock import BedrockRoute
from ._breaker import RetryLoopBreaker
from ._client import AsyncCave, Cave
from ._compression import Compression
from ._context_pack import ContextItem, ContextPack
from ._errors import (
    BadResponseError,
    CaveError,
    ConnectionFailedError,
    GatewayError,
    HTTPError,
    InvalidArgumentError,
    JobsUnavailableError,
    RetryLoopError,
    StabilityError,
    TimedOutError,
)
from ._exporter import AsyncExporter, Exporter
from ._jobs import AsyncJobs, Jobs
from ._models import AsyncOpenAIProvider, AsyncProvider, ModelOptions, OpenAIProvider, Provider
from ._spans import SpanIds, SpanOptions
from ._tool_search import Tool, ToolSearch
from ._tool_set import AsyncToolSet, ToolSet
from ._trace import AsyncTrace, Trace

__all__ = [
    "Artifacts",
    "Assembly",
    "AsyncArtifacts",
    "AsyncCave",
    "AsyncExporter",
    "AsyncJobs",
    "AsyncOpenAIProvider",
    "AsyncProvider",
    "AsyncToolSet",
    "AsyncTrace",
    "BadResponseError",
    "BedrockRoute",
    "Cave",
    "CaveError",
    "Compression",
    "ConnectionFailedError",
    "ContextItem",
    "ContextPack",
    "Exporter",
    "GatewayError",
    "HTTPError",
    "InvalidArgumentError",
    "Jobs",
    "JobsUnavailableError",
    "ModelOptions",
    "OpenAIProvider",
    "Provider",
    "RetryLoopBreaker",
    "RetryLoopError",
    "Slot",
    "SpanIds",
    "SpanOptions",
    "StabilityError",
    "TimedOutError",
    "Tool",
    "ToolSearch",
    "ToolSet",
    "Trace",
]

if typing.TYPE_CHECKING:
    from .behavior import BehaviorEngine as BehaviorEngine
else:

    def __getattr__(name):
        """The engine loads on first use. It is not in `__all__`, so that `import *` leaves it alone."""
        if name != "BehaviorEngine":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .behavior import BehaviorEngine

        return BehaviorEngine
