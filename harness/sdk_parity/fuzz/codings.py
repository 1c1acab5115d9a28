"""Compresses a reply in the ways that a request can ask for."""

import contextlib
import gzip
import importlib
import re
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial

from ..judge.headers import all_headers
from ..model.observation import Observation

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_REFUSED = re.compile(r";\s*q=0(\.0*)?\s*$")


@cache
def compressors() -> dict[str, Callable[[bytes], bytes]]:
    """By coding. The last two come with an optional extra."""
    gzipped = partial(gzip.compress, mtime=0)
    found: dict[str, Callable[[bytes], bytes]] = {
        "gzip": gzipped,
        "x-gzip": gzipped,
        "deflate": zlib.compress,
    }
    for coding, module in (("br", "brotli"), ("zstd", _ZSTD)):
        with contextlib.suppress(ImportError):
            found[coding] = importlib.import_module(module).compress
    return found


def asks_for(seen: Observation, reply: int, coding: str) -> bool:
    """Whether the request that got this reply accepts the coding."""
    request = next((each for each in seen.requests if each.reply == reply), None)
    entries = all_headers(request).get("accept-encoding", "").lower().split(",") if request else []
    accepted = {entry.partition(";")[0].strip(): not _REFUSED.search(entry) for entry in entries}
    return accepted.get(coding, coding == "gzip" and accepted.get("*", False))
