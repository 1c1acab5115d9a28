"""Tells the values that are still to come: futures, streams, and the managers that open them."""

import asyncio
import dis
import inspect
import io
import itertools
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence, Set
from concurrent.futures import Future
from typing import Any

from .fields import fields_of, is_record, own_fields
from .methods import fold
from .private import mentions, private_fields
from .responses import is_http_response
from .run import Failure

STREAM_ITEMS = 100_000

_PLAIN = (str, bytes, bytearray, int, float, type(None), Mapping, Sequence, Set, io.IOBase)
_STREAM_NAME = re.compile(r"Stream(?!.*(Page|List|Collection)|s)")
_PLUMBING = re.compile(
    r"(http|raw)?(request|response|client|body|headers|statuscode)|requestid|url|options|config|timeout"
    r"|(abort)?(controller|signal)|transport|reader|decoder|parser|encoding|chunksize|buffer|index|pos(ition)?"
    r"|(is)?(closed|done|ended|finished|started|consumed|errored|aborted|cancell?ed)|lasteventid|retry"
    r"|current(event|run|.*snapshot)|(received)?messages"
)
"""The folded names under which a stream keeps its exchange, and how far it has got."""
_ITEM_LISTS = frozenset({"data", "items", "results", "values", "objects", "records"})
_PAGING = re.compile(
    r"(next|prev(ious)?)(page|cursor|offset|link|token|url)\w*|page(number|info|token)?|has(more|next\w*)|total(count|items|pages|results)?"
)


def is_future(value: Any) -> bool:
    kind = type(value)
    return hasattr(kind, "add_done_callback") and hasattr(kind, "result") and not hasattr(kind, "__await__")


def waited(value: Any) -> Any:
    while is_future(value):
        value = value.result()
    return value


async def awaited(value: Any) -> Any:
    while inspect.isawaitable(value) or is_future(value):
        if isinstance(value, Future):
            value = asyncio.wrap_future(value)  # This loop may be what completes it.
        value = await value if inspect.isawaitable(value) else waited(value)
    return value


def is_async_only(value: Any) -> bool:
    kind = type(value)
    return any(
        hasattr(kind, f"__a{name}__") and getattr(kind, f"__{name}__", None) is None
        for name in ("iter", "enter")
    )


def is_stream(value: Any) -> bool:
    """A stream must be iterated to show its items. A page lists them, and iterating may fetch more."""
    if isinstance(value, _PLAIN):
        return False
    if isinstance(value, Iterator | AsyncIterator):
        return True
    kind = type(value)
    iterate = getattr(kind, "__iter__", None) or getattr(kind, "__aiter__", None)
    if iterate is None or is_record(value) or is_http_response(value):
        return False
    if _STREAM_NAME.search(kind.__name__):
        return True
    lists = {name for name, item in fields_of(value).items() if isinstance(item, list | tuple)}
    return not _is_page(value, iterate, lists) or _iterates_privately(value, mentions(iterate), lists)


def _is_page(value: Any, iterate: Any, lists: set[str]) -> bool:
    """Whether one of these lists is its items, and not a stream's topics or history."""
    if not lists:
        return False
    names = [fold(name) for name in dir(value) if name[0] != "_"]
    if lists & _ITEM_LISTS or any(
        "pag" in name or name == "cursor" or _PAGING.fullmatch(name) for name in names
    ):
        return True
    code = getattr(inspect.unwrap(iterate), "__code__", None)
    if code is None:
        return True
    if {"iter", "__iter__"} & {*code.co_names}:
        return bool(lists & {name.lstrip("_") for name in code.co_names})
    return any(
        str(step.argval).lstrip("_") in lists and after.opname in ("GET_ITER", "GET_YIELD_FROM_ITER")
        for step, after in itertools.pairwise(dis.get_instructions(code))
    )


def _iterates_privately(value: Any, used: set[str], lists: set[str]) -> bool:
    """Whether its items come from elsewhere than its public lists."""
    if {name.lstrip("_") for name in used} & lists:
        return False
    sources = (item for name, item in private_fields(value).items() if name in used)
    return any(
        isinstance(item, list | tuple | Iterator | AsyncIterator) or is_http_response(item)
        for item in sources
    )


def is_manager(value: Any, method: str) -> bool:
    """Whether it is only there to be entered, as in `with client.stream() as events`."""
    kind = type(value)
    if not hasattr(kind, method) or isinstance(value, _PLAIN):
        return False
    return (
        kind.__module__ == "contextlib"
        or "Stream" in kind.__name__
        or is_stream(value)
        or not fields_of(value)
    )


def stream_fields(stream: Any) -> dict[str, Any]:
    """The data beside the items, if a total or a cursor shows it to be a page. Events are only a list."""
    fields = {name: item for name, item in own_fields(stream).items() if not _is_plumbing(name, item)}
    holds_items = any(isinstance(item, list | tuple) for item in fields.values())
    if _STREAM_NAME.search(type(stream).__name__) and not holds_items:
        return {}
    # With no source to read from, it iterates its own fields, as a point does.
    sourceless = (
        len(fields) == len(fields_of(stream)) and not is_async_only(stream) and not private_fields(stream)
    )
    return fields if sourceless or any(_PAGING.fullmatch(fold(name)) for name in fields) else {}


def _is_plumbing(name: str, item: Any) -> bool:
    """A stream within a stream is its source, or another view of the same items."""
    is_source = isinstance(item, io.IOBase) or is_stream(item)
    return is_source or bool(_PLUMBING.fullmatch(fold(name))) or (name == "status" and isinstance(item, int))


def check_length(items: list[Any]) -> None:
    if len(items) == STREAM_ITEMS:
        raise Failure(
            "limit", f"the stream has more than the limit of {STREAM_ITEMS} items: does it ever end?"
        )
