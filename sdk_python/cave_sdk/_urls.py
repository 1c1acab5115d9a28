"""Base URLs and paths.

httpx and `fetch` repair a doubtful URL in different ways, so only what both leave alone is accepted.
"""

import re
from urllib.parse import quote

import httpx

from . import _arguments as check
from ._errors import InvalidArgumentError

_PATH = r"(?:/(?:[\w.~!$&'()*+,;=:@-]|%[0-9a-f]{2})*)*"
_QUERY = r"\?(?:[\w.~!$&()*+,;=:@/?-]|%[0-9a-f]{2})+"
_HOST = r"[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:.]+\]"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_FLAGS = re.ASCII | re.IGNORECASE

_BASE_URL = re.compile(rf"(https?://({_HOST})(?::(\d{{1,5}}))?)({_PATH})", _FLAGS)
_TARGET = re.compile(rf"(?=/)({_PATH})(?:{_QUERY})?", _FLAGS)
_DOT_SEGMENT = re.compile(r"/(?:\.|%2e){1,2}(?:/|$)", _FLAGS)
_NUMERIC_HOST = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$", _FLAGS)
_IPV4 = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}", _FLAGS)


def base_url(value: object, name: str) -> str:
    """The message never shows the value, which may hold a password."""
    match = _BASE_URL.fullmatch(value) if isinstance(value, str) else None
    if match is None or not _is_origin(*match.group(1, 2, 3)) or _DOT_SEGMENT.search(match[4]):
        raise InvalidArgumentError(
            f"{name} must be an absolute http(s) URL in ASCII, "
            "with no credentials, query, fragment or dot segments."
        )
    return match[1].lower() + match[4].rstrip("/")


def target(value: object, name: str) -> str:
    """A path, with or without a query, that the caller has encoded."""
    match = _TARGET.fullmatch(value) if isinstance(value, str) else None
    if match is None or _DOT_SEGMENT.search(match[1]):
        raise InvalidArgumentError(
            f"{name} must start with a slash and be percent-encoded, with no fragment or dot segments."
        )
    return match[0]


def segment(value: object, name: str) -> str:
    text = check.non_blank(value, name)
    if text in (".", ".."):
        raise check.refusal(name, "usable as a path segment", text)
    return quote(text, safe="")


def _is_origin(origin: str, host: str, port: str | None) -> bool:
    if port is not None and not 1 <= int(port) <= 65535:
        return False
    if _NUMERIC_HOST.search(host):
        return _IPV4.fullmatch(host) is not None
    try:
        return bool(httpx.URL(origin).host)
    except (httpx.InvalidURL, UnicodeError):
        return False
