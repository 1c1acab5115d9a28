"""Decides which request headers count."""

import fnmatch
import re
from collections.abc import Container, Iterable
from functools import lru_cache

from ..model.observation import Request

_FRAMING = frozenset({"host", "content-length", "transfer-encoding", "connection"})
_BOUNDARY = re.compile(r';\s*boundary=("[^"]*"|[^;]*)', re.IGNORECASE)

_ANYTHING = r"\*/\*"
_PYTHON_CODINGS = r"gzip, ?deflate(, ?br)?(, ?zstd)?"
_AXIOS_ACCEPT = r"application/json, text/plain, \*/\*"

# For each HTTP library that a runner can name: the headers that it adds by itself.
_DEFAULTS: dict[str, dict[str, str]] = {
    "httpx": {"accept": _ANYTHING, "accept-encoding": _PYTHON_CODINGS, "user-agent": r"python-httpx2?/\S+"},
    "requests": {
        "accept": _ANYTHING,
        "accept-encoding": _PYTHON_CODINGS,
        "user-agent": r"python-requests/\S+",
    },
    "niquests": {"accept": _ANYTHING, "accept-encoding": _PYTHON_CODINGS, "user-agent": r"niquests/\S+"},
    "httplib2": {"accept-encoding": _PYTHON_CODINGS, "user-agent": r"Python-httplib2/\S+ \(gzip\)"},
    "aiohttp": {
        "accept": _ANYTHING,
        "accept-encoding": _PYTHON_CODINGS,
        "user-agent": r"Python/\S+ aiohttp/\S+",
    },
    "urllib3": {"accept-encoding": "identity", "user-agent": r"python-urllib3/\S+"},
    "urllib": {"accept-encoding": "identity", "user-agent": r"Python-urllib/\S+"},
    "fetch": {
        "accept": f"{_ANYTHING}|{_AXIOS_ACCEPT}",
        "accept-encoding": r"(br, )?gzip, deflate(, br)?(, zstd)?",
        "accept-language": r"\*",
        "sec-fetch-mode": "cors",
        "user-agent": r"node|undici|axios/\S+",
    },
    # node:http adds nothing, but axios, node-fetch and got are built on it.
    "node:http": {
        "accept": f"{_ANYTHING}|{_AXIOS_ACCEPT}",
        "accept-encoding": r"gzip, ?(compress, )?deflate(, br)?(, zstd)?",
        "user-agent": r"axios/\S+|node-fetch(/\S+ \(\S+\))?|got \(\S+\)",
    },
    "other": {
        "accept": _ANYTHING,
        "accept-encoding": r"gzip|gzip;q=1\.0,deflate;q=0\.6,identity;q=0\.3",
        "user-agent": r"Ruby|Go-http-client/\S+|Java-http-client/\S+|okhttp/\S+|curl/\S+",
        "proxy-connection": r"(?i)keep-alive|close",
    },
}
# What MIME libraries put on a part, and which says no more than its absence.
_PART_DEFAULTS = {
    "mime-version": r"1\.0",
    "content-transfer-encoding": r"(?i)binary|[78]bit",
    "content-length": r"\d+",
}


@lru_cache(maxsize=4096)
def is_ignored(name: str, patterns: tuple[str, ...]) -> bool:
    def matches(globs: list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, glob) for glob in globs)

    taken_back = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return matches([pattern for pattern in patterns if not pattern.startswith("!")]) and not matches(
        taken_back
    )


@lru_cache(maxsize=4096)
def _counts(name: str, value: str, library: str, ignored: tuple[str, ...]) -> bool:
    default = _DEFAULTS.get(library, {}).get(name)
    return not (name in _FRAMING or is_ignored(name, ignored) or (default and re.fullmatch(default, value)))


def all_headers(request: Request) -> dict[str, str]:
    return joined(request.headers)


def joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Names in lower case, with the values of a repeated header joined."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def counted(
    headers: dict[str, str], library: str, ignored: tuple[str, ...], named: Container[str] = ()
) -> dict[str, str]:
    """The headers that count. One that the expectation names always does."""
    kept = {
        name: value
        for name, value in headers.items()
        if name in named or _counts(name, value, library, ignored)
    }
    if kept.get("content-type", "").lower().startswith("multipart/"):
        kept["content-type"] = _BOUNDARY.sub("", kept["content-type"])
    return kept


def counted_in_part(
    headers: dict[str, str], ignored: tuple[str, ...], named: Container[str]
) -> dict[str, str]:
    """Those of a part of a multipart body, but for its content type, which has a key of its own."""

    def counts(name: str, value: str) -> bool:
        is_default = name in _PART_DEFAULTS and re.fullmatch(_PART_DEFAULTS[name], value)
        return not (is_default or name == "content-type" or is_ignored(name, ignored))

    return {name: value for name, value in headers.items() if name in named or counts(name, value)}
