"""Reads a request body in the words of `expect`."""

import zlib
from typing import Any

from ..model import jsontext, limits, urls
from ..model.values import text_or_base64, to_base64

_BACKSLASH = "\0\0backslash\0"


class Unreadable(ValueError):
    """The body is not of the kind asked for. The message says why."""


def unpacked(body: bytes, headers: dict[str, str]) -> bytes:
    """The body without its `content-encoding`."""
    coding = headers.get("content-encoding", "").lower()
    if not body or coding not in ("gzip", "deflate"):
        return body
    unpacker = zlib.decompressobj(zlib.MAX_WBITS + (16 if coding == "gzip" else 0))
    try:
        content = unpacker.decompress(body, limits.BODY_BYTES)
    except zlib.error:
        raise Unreadable(f"not valid {coding}") from None
    if unpacker.unconsumed_tail:
        raise Unreadable(f"unpacks to more than the limit of {limits.BODY_BYTES // limits.MIB} MiB")
    if not unpacker.eof or unpacker.unused_data:
        raise Unreadable(f"not one whole {coding} stream")
    return content


def read_as(kind: str, body: bytes, headers: dict[str, str]) -> Any:
    content = unpacked(body, headers)
    if kind == "base64":
        return to_base64(content)
    if kind == "parts":
        return _parts(content, headers.get("content-type", ""))
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise Unreadable("not UTF-8") from None
    if kind == "text":
        return text
    return urls.parse_query(text) if kind == "form" else _json(text)


def describe_body(body: bytes, headers: dict[str, str]) -> dict[str, Any]:
    """The body under the key that suits its content type; nothing if it is empty."""
    if not body:
        return {}
    media = headers.get("content-type", "").partition(";")[0].strip().lower()
    kinds = ["text", "base64"]
    if media == "application/x-www-form-urlencoded":
        kinds.insert(0, "form")
    elif media == "multipart/form-data":
        kinds.insert(0, "parts")
    elif media.endswith("json") or body.startswith((b"{", b"[")):
        kinds.insert(0, "body")
    for kind in kinds:
        try:
            return {kind: read_as(kind, body, headers)}
        except Unreadable:
            continue
    return {"base64": to_base64(body)}


def _json(text: str) -> Any:
    try:
        value = jsontext.loads(text)
    except (jsontext.RepeatedKey, jsontext.NotANumber) as error:
        raise Unreadable(str(error)) from None
    except ValueError:
        raise Unreadable("not JSON") from None
    except RecursionError:
        raise Unreadable(f"nested deeper than the limit of {limits.NESTING}") from None
    if jsontext.too_deep(text, value):
        raise Unreadable(f"nested deeper than the limit of {limits.NESTING}")
    return value


def _parts(content: bytes, content_type: str) -> dict[str, Any]:
    from python_multipart.exceptions import FormParserError
    from python_multipart.multipart import MultipartParser, parse_options_header

    boundary = parse_options_header(content_type)[1].get(b"boundary")
    if not boundary:
        raise Unreadable("not multipart: the content-type has no boundary")
    parts: list[tuple[bytearray, bytearray]] = []
    ended: list[bool] = []
    parser = MultipartParser(
        boundary,
        {
            "on_part_begin": lambda: parts.append((bytearray(), bytearray())),
            "on_header_begin": lambda: parts[-1][0].extend(b"\n"),
            "on_header_field": lambda data, start, end: parts[-1][0].extend(data[start:end] + b":"),
            "on_header_value": lambda data, start, end: parts[-1][0].extend(data[start:end]),
            "on_part_data": lambda data, start, end: parts[-1][1].extend(data[start:end]),
            "on_end": lambda: ended.append(True),
        },
    )
    try:
        parser.write(content)
    except FormParserError:
        raise Unreadable("not valid multipart") from None
    if not ended:
        raise Unreadable("the multipart body has no closing boundary")
    return urls.group([_part(bytes(head), bytes(data)) for head, data in parts])


def _part(head: bytes, data: bytes) -> tuple[str, Any]:
    # python-multipart's own option parser cuts a Windows path down to its last name, which would hide drift.
    from email.parser import HeaderParser
    from email.utils import collapse_rfc2231_value

    headers = HeaderParser().parsestr(head.decode(errors="backslashreplace").lstrip())
    if disposition := headers["content-disposition"]:
        # After an escaped backslash, email takes the closing quote for an escaped one. A stand-in hides it.
        headers.replace_header("content-disposition", disposition.replace("\\\\", _BACKSLASH))
    params = (headers.get_param(key, header="content-disposition") for key in ("name", "filename"))
    name, filename = (collapse_rfc2231_value(each) if isinstance(each, tuple) else each for each in params)
    part: dict[str, str] = {}
    if filename is not None:
        part["filename"] = filename.replace(_BACKSLASH, "\\")
    if "content-type" in headers:
        part["content_type"] = headers["content-type"]
    part |= text_or_base64(data)
    return (name or "").replace(_BACKSLASH, "\\"), part["text"] if part.keys() == {"text"} else part
