"""Takes a value from a reply: from its body, a header or a cookie."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from ._values import MISSING, resolve_pointer

Headers = Mapping[str, list[str]]
"""By lower-case name."""


def captured(source: Any, headers: Headers, body: Any) -> Any:
    """`MISSING` if it is not there."""
    if isinstance(source, str):
        return resolve_pointer(body, source)
    if "cookie" in source:
        return cookies(headers).get(source["cookie"], MISSING)
    values = headers.get(source["header"].lower())
    if values is None:
        return MISSING
    if "segment" not in source:
        return ", ".join(values)
    segments = [each for each in values[0].split("#")[0].split("?")[0].split("/") if each]
    return unquote(segments[source["segment"]]) if -len(segments) <= source["segment"] else MISSING


def cookies(headers: Headers) -> dict[str, str]:
    pairs = [line.split(";")[0].partition("=") for line in headers.get("set-cookie", [])]
    return {name.strip(" \t"): value.strip(" \t") for name, _, value in pairs}


def sought(source: Any) -> str:
    """For the message that it is missing."""
    if isinstance(source, str):
        return f'JSON value at "{source}"'
    if "cookie" in source:
        return f'cookie "{source["cookie"]}"'
    return f'{"such segment in the " if "segment" in source else ""}header "{source["header"]}"'
