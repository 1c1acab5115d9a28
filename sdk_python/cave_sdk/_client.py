"""The clients. Their methods only choose a call and send it; the rules live with each call."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import httpx

from ._assembly import Assembly, CacheHints, Slot, assemble
from ._bedrock import BedrockEndpoint, BedrockRoute, bedrock_route
from ._breaker import RetryLoopBreaker
from ._compression import Compression, compress_call
from ._config import Config
from ._context_pack import ContextItem, ContextPack, pack_call
from ._exporter import AsyncExporter, Exporter
from ._jobs import AsyncJobs, Jobs
from ._models import AsyncModelRoutes, ModelRoutes
from ._plan import plan_call
from ._sender import AsyncSender, Sender
from ._slot_ledger import SlotLedger
from ._tool_search import Catalog, Tool, ToolSearch, search_call
from ._tool_set import AsyncToolSet, Strategy, ToolSet
from ._trace import AsyncTrace, Trace
from ._transport import AsyncTransport, Transport


class _BaseClient:
    """The methods that need no network."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._ledger = SlotLedger()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} base_url={self._config.base_url!r} agent={self._config.agent!r}>"

    def assemble(
        self,
        *,
        provider: str,
        model: str,
        session_id: str,
        slots: Sequence[Slot],
        emit_cache_hints: CacheHints | None = None,
    ) -> Assembly:
        """Lay `slots` out as a request for `provider`, with the cacheable ones first.

        Raises `StabilityError` if a stable or session slot has changed within this session.
        """
        return assemble(
            self._ledger,
            provider=provider,
            model=model,
            session_id=session_id,
            slots=slots,
            hints=emit_cache_hints,
        )

    def bedrock(self, region: str, endpoint: BedrockEndpoint | None = None) -> BedrockRoute:
        """Say where the gateway serves a Bedrock endpoint, `runtime` by default."""
        return bedrock_route(region, endpoint)

    def retry_loop_breaker(self, *, threshold: int | None = None) -> RetryLoopBreaker:
        """Make a breaker that allows `threshold` identical calls in a row, 3 by default."""
        return RetryLoopBreaker(threshold=threshold)


class Cave(_BaseClient, ModelRoutes):
    """A client of the gateway. Threads may share one.

    `timeout_ms` is the deadline of each whole call: by default 30 s, or 300 s for `compress` and model
    calls. Give `transport` to set a proxy or TLS options; the client closes it.
    """

    def __init__(
        self,
        *,
        api_key: str,
        base_url: str,
        agent: str,
        default_workflow: str | None = None,
        retention: str | None = None,
        user: str | None = None,
        control_url: str | None = None,
        timeout_ms: int | None = None,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        config = Config.checked(
            api_key=api_key,
            base_url=base_url,
            agent=agent,
            default_workflow=default_workflow,
            retention=retention,
            user=user,
            control_url=control_url,
            timeout_ms=timeout_ms,
        )
        _BaseClient.__init__(self, config)
        ModelRoutes.__init__(self, Sender(config, Transport(config.base_url, transport)))
        self.jobs = Jobs()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def trace(
        self,
        *,
        workflow: str | None = None,
        tags: Mapping[str, Any] | None = None,
        trace_id: str | None = None,
        span_id: str | None = None,
    ) -> Trace:
        """Open a trace. Nothing is sent, and ids that are missing or malformed are minted."""
        config = self._config.traced(workflow=workflow, trace_id=trace_id, span_id=span_id)
        return Trace(Sender(config, self._sender.transport), tags)

    def search_tools(
        self,
        query: str,
        *,
        catalog: Sequence[Tool],
        context: str | None = None,
        max_tools: int | None = None,
        session_id: str | None = None,
        ranker: str | None = None,
        timeout_ms: int | None = None,
    ) -> ToolSearch:
        """Ask which tools of `catalog` suit `query`."""
        call = search_call(
            Catalog(catalog),
            query,
            context=context,
            max_tools=max_tools,
            session_id=session_id,
            ranker=ranker,
        )
        return self._sender.send(call, timeout_ms)

    def tools(
        self,
        *,
        catalog: Sequence[Tool],
        strategy: Strategy | None = None,
        initial_tool_count: int | None = None,
        max_loaded_tools: int | None = None,
    ) -> ToolSet:
        """Choose the tools to start with: `all`, or if `deferred`, the `always_load` ones and a few more."""
        return ToolSet(
            self._sender,
            catalog=catalog,
            strategy=strategy,
            initial_tool_count=initial_tool_count,
            max_loaded_tools=max_loaded_tools,
        )

    def compress(
        self, payload: str, *, content_type: str | None = None, timeout_ms: int | None = None
    ) -> Compression:
        """Compress `payload`. If the request fails or its report is in doubt, the output is `payload`."""
        return self._sender.send(compress_call(payload, content_type), timeout_ms)

    def plan(self, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Fetch the gateway's savings plan, as it was sent."""
        return self._sender.send(plan_call(), timeout_ms)

    def pack_context(
        self,
        query: str,
        *,
        items: Sequence[ContextItem],
        max_tokens: int,
        reserve_tokens: int | None = None,
        now: str | None = None,
        recency_half_life_ms: int | None = None,
        recency_weight: float | None = None,
        error_boost: float | None = None,
        timeout_ms: int | None = None,
    ) -> ContextPack:
        """Choose the `items` that fit the budget. If that fails or does not add up, all are kept."""
        call = pack_call(
            query=query,
            items=items,
            max_tokens=max_tokens,
            reserve_tokens=reserve_tokens,
            now=now,
            recency_half_life_ms=recency_half_life_ms,
            recency_weight=recency_weight,
            error_boost=error_boost,
        )
        return self._sender.send(call, timeout_ms)

    def exporter(self, *, service_name: str | None = None, max_spans: int | None = None) -> Exporter:
        """Make an OTLP exporter. `service_name` defaults to the agent."""
        return Exporter(self._sender, service_name=service_name, max_spans=max_spans)

    def close(self) -> None:
        """Close the connections. Later requests fail, also from this client's traces and exporters."""
        self._sender.transport.close()


class AsyncCave(_BaseClient, AsyncModelRoutes):
    """`Cave` for asyncio and Trio.

    `timeout_ms` is the deadline of each whole call: by default 30 s, or 300 s for `compress` and model
    calls. Give `transport` to set a proxy or TLS options; the client closes it.
    """

    def __init__(
        self,
        *,
        api_key: str,
        base_url: str,
        agent: str,
        default_workflow: str | None = None,
        retention: str | None = None,
        user: str | None = None,
        control_url: str | None = None,
        timeout_ms: int | None = None,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        config = Config.checked(
            api_key=api_key,
            base_url=base_url,
            agent=agent,
            default_workflow=default_workflow,
            retention=retention,
            user=user,
            control_url=control_url,
            timeout_ms=timeout_ms,
        )
        _BaseClient.__init__(self, config)
        AsyncModelRoutes.__init__(self, AsyncSender(config, AsyncTransport(config.base_url, transport)))
        self.jobs = AsyncJobs()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()

    def trace(
        self,
        *,
        workflow: str | None = None,
        tags: Mapping[str, Any] | None = None,
        trace_id: str | None = None,
        span_id: str | None = None,
    ) -> AsyncTrace:
        """Open a trace. Nothing is sent, and ids that are missing or malformed are minted."""
        config = self._config.traced(workflow=workflow, trace_id=trace_id, span_id=span_id)
        return AsyncTrace(AsyncSender(config, self._sender.transport), tags)

    async def search_tools(
        self,
        query: str,
        *,
        catalog: Sequence[Tool],
        context: str | None = None,
        max_tools: int | None = None,
        session_id: str | None = None,
        ranker: str | None = None,
        timeout_ms: int | None = None,
    ) -> ToolSearch:
        """Ask which tools of `catalog` suit `query`."""
        call = search_call(
            Catalog(catalog),
            query,
            context=context,
            max_tools=max_tools,
            session_id=session_id,
            ranker=ranker,
        )
        return await self._sender.send(call, timeout_ms)

    def tools(
        self,
        *,
        catalog: Sequence[Tool],
        strategy: Strategy | None = None,
        initial_tool_count: int | None = None,
        max_loaded_tools: int | None = None,
    ) -> AsyncToolSet:
        """Choose the tools to start with: `all`, or if `deferred`, the `always_load` ones and a few more."""
        return AsyncToolSet(
            self._sender,
            catalog=catalog,
            strategy=strategy,
            initial_tool_count=initial_tool_count,
            max_loaded_tools=max_loaded_tools,
        )

    async def compress(
        self, payload: str, *, content_type: str | None = None, timeout_ms: int | None = None
    ) -> Compression:
        """Compress `payload`. If the request fails or its report is in doubt, the output is `payload`."""
        return await self._sender.send(compress_call(payload, content_type), timeout_ms)

    async def plan(self, *, timeout_ms: int | None = None) -> dict[str, Any]:
        """Fetch the gateway's savings plan, as it was sent."""
        return await self._sender.send(plan_call(), timeout_ms)

    async def pack_context(
        self,
        query: str,
        *,
        items: Sequence[ContextItem],
        max_tokens: int,
        reserve_tokens: int | None = None,
        now: str | None = None,
        recency_half_life_ms: int | None = None,
        recency_weight: float | None = None,
        error_boost: float | None = None,
        timeout_ms: int | None = None,
    ) -> ContextPack:
        """Choose the `items` that fit the budget. If that fails or does not add up, all are kept."""
        call = pack_call(
            query=query,
            items=items,
            max_tokens=max_tokens,
            reserve_tokens=reserve_tokens,
            now=now,
            recency_half_life_ms=recency_half_life_ms,
            recency_weight=recency_weight,
            error_boost=error_boost,
        )
        return await self._sender.send(call, timeout_ms)

    def exporter(self, *, service_name: str | None = None, max_spans: int | None = None) -> AsyncExporter:
        """Make an OTLP exporter. `service_name` defaults to the agent."""
        return AsyncExporter(self._sender, service_name=service_name, max_spans=max_spans)

    async def close(self) -> None:
        """Close the connections. Later requests fail, also from this client's traces and exporters."""
        await self._sender.transport.close()
