"""The parts of a URL, read without changing their spelling."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

_URL = re.compile(r"(https?)://([^/?#]+)(.*)", re.IGNORECASE | re.DOTALL)
_DEFAULT_PORT = {"http": ":80", "https": ":443"}


@lru_cache(maxsize=1024)
def origin(scheme: str, authority: str) -> str:
    host = authority.rpartition("@")[2].lower()
    if not host.isascii():
        host = host.encode("idna", "strict").decode("ascii")
    return f"{scheme}://{host.removesuffix(_DEFAULT_PORT[scheme])}"


def split_url(url: str) -> tuple[str, str]:
    """The origin and everything after it."""
    match = _URL.fullmatch(url)
    if match is None:
        raise ValueError(f"{url!r} is not an http or https URL")
    return origin(match[1].lower(), match[2]), match[3]


@lru_cache(maxsize=1024)
def split_base(url: str) -> tuple[str, str]:
    """The origin and the path prefix of a base URL."""
    start, prefix = split_url(url)
    return start, prefix.rstrip("/")


def group(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Name to value, or to a list where the name is repeated."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def parse_query(text: str) -> dict[str, Any]:
    """A query or a form. A name with no `=` has the value None, and bytes that are not UTF-8 stay apart."""
    if not text:
        return {}
    pairs = (pair.partition("=") for pair in text.split("&") if pair)
    return group([(_decode(name), _decode(value) if equals else None) for name, equals, value in pairs])


def _decode(text: str) -> str:
    return unquote_plus(text, errors="surrogateescape")
