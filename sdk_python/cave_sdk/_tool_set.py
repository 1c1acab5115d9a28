"""A catalog with a loading strategy: the tools to start with, and a search for the rest."""

from typing import Generic, Literal, TypeVar

from . import _arguments as check
from ._call import Call
from ._errors import InvalidArgumentError
from ._sender import AsyncSender, Sender
from ._tool_search import Catalog, Tool, ToolSearch, search_call

S = TypeVar("S", Sender, AsyncSender)

Strategy = Literal["all", "deferred"]

_STRATEGIES: tuple[Strategy, ...] = ("all", "deferred")
_INITIAL_TOOL_COUNT = 8


class _BaseToolSet(Generic[S]):
    strategy: Strategy
    initial: list[Tool]

    def __init__(
        self,
        sender: S,
        *,
        catalog: object,
        strategy: object,
        initial_tool_count: object,
        max_loaded_tools: object,
    ) -> None:
        self._sender: S = sender
        self._catalog = Catalog(catalog)
        self._cap = check.optional(check.positive_count, max_loaded_tools, "max_loaded_tools")
        count = check.optional(check.count, initial_tool_count, "initial_tool_count")
        self.strategy = "all" if strategy is None else check.choice(strategy, "strategy", _STRATEGIES)
        self.initial = list(self._catalog.tools.values())
        if self.strategy == "deferred":
            self.initial = _first_loaded(
                self.initial, _INITIAL_TOOL_COUNT if count is None else count, self._cap
            )

    def _search_call(
        self, query: object, context: object, max_tools: object, session_id: object, ranker: object
    ) -> Call[ToolSearch]:
        limit = self._cap if max_tools is None else max_tools
        return search_call(
            self._catalog, query, context=context, max_tools=limit, session_id=session_id, ranker=ranker
        )


class ToolSet(_BaseToolSet[Sender]):
    """Made by `Cave.tools`. `initial` holds the tools to offer the model at first."""

    def search(
        self,
        query: str,
        *,
        context: str | None = None,
        max_tools: int | None = None,
        session_id: str | None = None,
        ranker: str | None = None,
        timeout_ms: int | None = None,
    ) -> ToolSearch:
        """Search the whole catalog. `max_tools` defaults to `max_loaded_tools`."""
        call = self._search_call(query, context, max_tools, session_id, ranker)
        return self._sender.send(call, timeout_ms)


class AsyncToolSet(_BaseToolSet[AsyncSender]):
    """Made by `AsyncCave.tools`. `initial` holds the tools to offer the model at first."""

    async def search(
        self,
        query: str,
        *,
        context: str | None = None,
        max_tools: int | None = None,
        session_id: str | None = None,
        ranker: str | None = None,
        timeout_ms: int | None = None,
    ) -> ToolSearch:
        """Search the whole catalog. `max_tools` defaults to `max_loaded_tools`."""
        call = self._search_call(query, context, max_tools, session_id, ranker)
        return await self._sender.send(call, timeout_ms)


def _first_loaded(tools: list[Tool], count: int, cap: int | None) -> list[Tool]:
    always = [tool for tool in tools if tool.get("always_load")]
    others = [tool for tool in tools if not tool.get("always_load")]
    if cap is not None and cap < len(always):
        raise InvalidArgumentError(
            f"max_loaded_tools must be at least {len(always)}, the number of always_load tools, not {cap}."
        )
    return always + others[: count if cap is None else min(count, cap - len(always))]
