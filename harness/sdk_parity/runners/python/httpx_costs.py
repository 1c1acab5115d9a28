"""Spares httpx work whose outcome is known, because a fresh client for each case repeats all of it."""

import functools
import os
import sys
from typing import Any

import httpx


def _remember_proxies() -> None:
    """Each new client decodes the whole environment to look for proxies, which is half of what it costs."""
    module: Any = sys.modules.get("httpx._utils")
    look: Any = getattr(module, "getproxies", None)
    raw: Any = getattr(os.environ, "_data", None)
    last: list[Any] = [None, None]

    def getproxies() -> dict[str, str]:
        if last[0] != raw:
            last[:] = dict(raw), look()
        return dict(last[1])

    if look is not None and raw is not None:
        module.getproxies = getproxies


def _remember_urls() -> None:
    """Parsing is a pure function to an immutable value, and every client parses the same base URL."""
    module: Any = sys.modules.get("httpx._urls")
    if hasattr(module, "urlparse"):
        module.urlparse = _remembering(module.urlparse)


def _remembering(parse: Any) -> Any:
    remembered = functools.lru_cache(maxsize=256)(parse)
    return lambda url="", **parts: parse(url, **parts) if parts else remembered(url)


def _skip_absent_cookies() -> None:
    extract = httpx.Cookies.extract_cookies

    def extract_cookies(self: httpx.Cookies, response: httpx.Response) -> None:
        if any(name.lower().startswith(b"set-cookie") for name, _ in response.headers.raw):
            extract(self, response)

    httpx.Cookies.extract_cookies = extract_cookies  # type: ignore[method-assign]


def install() -> None:
    _remember_proxies()
    _remember_urls()
    _skip_absent_cookies()
