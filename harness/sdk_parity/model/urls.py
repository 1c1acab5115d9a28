"""The parts of a URL, read without changing their spelling."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

_URL = re.compile(r"(https?)://([^/?#]+)(.*)", re.IGNORECASE | re.DOTALL)
_DEFAULT_PORT = {"http": ":80", "https": ":443"}
# What both RFC 3986 and the WHATWG URL standard forbid. The second allows brackets, braces and bars.
_MALFORMED = re.compile(r'[^!-~]|["#<>]|%(?![0-9A-Fa-f]{2})')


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
    """A query as a person writes it. A name with no `=` has the value None."""
    return group([_field(pair) for pair in text.split("&") if pair])


def sent_fields(text: str) -> dict[str, Any]:
    """A query or a form as it was sent. Servers read a malformed pair in different ways, so it stays raw."""
    return group(
        [
            (_field(pair)[0], {"malformed": pair}) if _MALFORMED.search(pair) else _field(pair)
            for pair in text.split("&")
            if pair
        ]
    )


def _field(pair: str) -> tuple[str, str | None]:
    name, equals, value = pair.partition("=")
    return _decode(name), _decode(value) if equals else None


def _decode(text: str) -> str:
    """Bytes that are not UTF-8 stay apart."""
    return unquote_plus(text, errors="surrogateescape")
