"""Takes the `content-encoding` off a request body."""

import sys
import zlib
from collections.abc import Callable
from functools import partial

from ..model import limits

_MOST = limits.BODY_BYTES + 1


class Unreadable(ValueError):
    """The body is not of the kind asked for. The message says why."""


def _zlib(bits: int, body: bytes) -> tuple[bytes, bool]:
    unpacker = zlib.decompressobj(bits)
    try:
        return unpacker.decompress(body, _MOST), unpacker.eof and not unpacker.unused_data
    except zlib.error:
        raise ValueError from None


def _brotli(body: bytes) -> tuple[bytes, bool]:
    import brotli

    unpacker = brotli.Decompressor()
    try:
        return unpacker.process(body, output_buffer_limit=_MOST), unpacker.is_finished()
    except brotli.error:
        raise ValueError from None


def _zstd(body: bytes) -> tuple[bytes, bool]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    unpacker = zstd.ZstdDecompressor()
    try:
        return unpacker.decompress(body, _MOST), unpacker.eof and not unpacker.unused_data
    except zstd.ZstdError:
        raise ValueError from None


# Each gives the content, and whether the body was one whole stream.
_UNPACKERS: dict[str, Callable[[bytes], tuple[bytes, bool]]] = {
    **dict.fromkeys(("gzip", "x-gzip"), partial(_zlib, zlib.MAX_WBITS + 16)),
    "deflate": partial(_zlib, zlib.MAX_WBITS),
    "br": _brotli,
    "zstd": _zstd,
}


def unpacked(body: bytes, headers: dict[str, str]) -> bytes:
    """Undoes the codings from the last one back, as far as they are known."""
    codings = [each.strip() for each in headers.get("content-encoding", "").lower().split(",")]
    while body and codings and codings[-1] in _UNPACKERS:
        body = _unpack(codings.pop(), body)
    return body


def _unpack(coding: str, body: bytes) -> bytes:
    try:
        content, whole = _UNPACKERS[coding](body)
    except ImportError:
        raise Unreadable(f'to read a {coding} body, install "sdk-parity[compression]"') from None
    except ValueError:
        raise Unreadable(f"not valid {coding}") from None
    if len(content) > limits.BODY_BYTES:
        raise Unreadable(f"unpacks to more than the limit of {limits.BODY_BYTES // limits.MIB} MiB")
    if not whole:
        raise Unreadable(f"not one whole {coding} stream")
    return content
