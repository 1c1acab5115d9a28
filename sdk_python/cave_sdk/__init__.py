"""Sync and async clients for the Cave LLM gateway."""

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
