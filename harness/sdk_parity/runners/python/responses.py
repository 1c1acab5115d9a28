"""Tells the libraries' objects from the SDK's, and reads an HTTP library's response."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, SupportsInt, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_HTTP = {"httpx", "httpx2", "httpcore", "httpcore2", "h11", "requests", "niquests", "httplib2", "aiohttp"}
_HTTP |= {"urllib3", "urllib3_future", "httpx_aiohttp", "http", "urllib"}
LIBRARIES = {*_HTTP, "anyio", "trio", "multidict", "yarl", "pydantic", "pydantic_core", "typing_extensions"}
LIBRARIES |= {"certifi", __package__, *sys.stdlib_module_names}


def package_of(named: object) -> str:
    return str(getattr(named, "__module__", None) or "builtins").partition(".")[0]


def is_library(kind: type) -> bool:
    return package_of(kind) in LIBRARIES


def by_class(function: Function) -> Function:
    """Remembers what a function says of each class."""
    return cast(Function, functools.lru_cache(maxsize=1024)(function))


@by_class
def _is_response_class(kind: type) -> bool:
    names = (base.__name__ for base in kind.__mro__ if package_of(base) in _HTTP)
    return not issubclass(kind, dict) and any(name.endswith(("Response", "addinfourl")) for name in names)


def status_of(value: Any) -> int | None:
    """None for anything but an HTTP library's response."""
    if not _is_response_class(type(value)):
        return None
    status = getattr(value, "status_code", None) or getattr(value, "status", None)
    return int(status) if isinstance(status, SupportsInt) else None


def read_body(response: Any) -> Any:
    """The bytes, an awaitable for them, or None if they have been consumed."""
    readers: list[Callable[[], Any]] = [
        lambda: response.content,
        lambda: response.data,
        lambda: response.body,
    ]
    if not (hasattr(response, "isclosed") and response.isclosed()):
        readers += [lambda: response.read(), lambda: response.aread()]
    for read in readers:
        with contextlib.suppress(Exception):
            if isinstance(body := read(), bytes) or inspect.isawaitable(body):
                return body
    return None
