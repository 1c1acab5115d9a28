"""Reads a request body in the words of `expect`."""

import contextlib
from typing import TYPE_CHECKING, Any

from ..model import jsontext, limits, urls
from ..model.observation import Request
from ..model.values import ABSENT, named_members, text_or_base64, to_base64
from .codings import Unreadable, unpacked
from .compare import item_at
from .headers import all_headers, counted_in_part

if TYPE_CHECKING:
    from .multipart import Part

__all__ = ["Unreadable", "after_file", "describe_body", "read_as"]

_FORM_DATA = "multipart/form-data"


def read_as(
    kind: str, body: bytes, headers: dict[str, str], ignored: tuple[str, ...] = (), like: Any = ABSENT
) -> Any:
    """`ignored` are the headers that do not count. Parts are spelled the way that `like` spells them."""
    content = unpacked(body, headers)
    if kind == "base64":
        return to_base64(content)
    if kind == "parts":
        return _parts(content, headers, ignored, named_members(like))
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise Unreadable("not UTF-8") from None
    if kind == "text":
        return text
    return urls.sent_fields(text) if kind == "form" else _json(text)


def describe_body(body: bytes, headers: dict[str, str], ignored: tuple[str, ...] = ()) -> dict[str, Any]:
    """The body under the key that suits its content type; nothing if it is empty."""
    if not body:
        return {}
    media = _media_type(headers)
    kinds = ["text", "base64"]
    if media == "application/x-www-form-urlencoded":
        kinds.insert(0, "form")
    elif media.startswith("multipart/"):
        kinds.insert(0, "parts")
    elif media.endswith("json") or body.startswith((b"{", b"[")):
        kinds.insert(0, "body")
    for kind in kinds:
        with contextlib.suppress(Unreadable):
            return {kind: read_as(kind, body, headers, ignored)}
    return {"base64": to_base64(body)}


def after_file(request: Request) -> list[str] | None:
    """For a multipart form with a file: the plain fields that follow one. Some servers ignore them."""
    headers = all_headers(request) if request.body else {}
    if _media_type(headers) != _FORM_DATA:
        return None
    try:
        parts = _split(unpacked(request.body, headers), headers)
    except Unreadable:
        return None
    first = next((index for index, part in enumerate(parts) if part.filename is not None), None)
    return None if first is None else sorted({part.name for part in parts[first:] if part.filename is None})


def _media_type(headers: dict[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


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


def _split(content: bytes, headers: dict[str, str]) -> list["Part"]:
    from .multipart import split_parts

    return split_parts(content, headers.get("content-type", ""))


def _parts(
    content: bytes, headers: dict[str, str], ignored: tuple[str, ...], like: dict[str, Any]
) -> dict[str, Any]:
    """A form's parts go by name. Any other's go by position, since their order has a meaning."""
    by_name = _media_type(headers) == _FORM_DATA or not all(map(str.isdigit, like))
    groups: dict[str, list[Part]] = {}
    for index, part in enumerate(_split(content, headers)):
        groups.setdefault(part.name if by_name else str(index), []).append(part)
    described = {}
    for name, parts in groups.items():
        wanted = like.get(name, ABSENT)
        likes = wanted if isinstance(wanted, list) else [wanted]
        items = [_part(part, ignored, named_members(item_at(likes, at))) for at, part in enumerate(parts)]
        described[name] = items if items[1:] or isinstance(wanted, list) else items[0]
    return described


def _part(part: "Part", ignored: tuple[str, ...], like: dict[str, Any]) -> Any:
    described: dict[str, Any] = {}
    if part.filename is not None:
        described["filename"] = part.filename
    if "content-type" in part.headers:
        described["content_type"] = part.headers["content-type"]
    headers = counted_in_part(part.headers, ignored, named_members(like.get("headers")))
    if headers or "headers" in like:
        described["headers"] = headers
    described |= _content(part, like)
    return described["text"] if described.keys() == {"text"} and not like else described


def _content(part: "Part", like: dict[str, Any]) -> dict[str, Any]:
    """A file is its exact bytes. JSON that the SDK wrote itself is its value."""
    if "base64" in like:
        return {"base64": to_base64(part.content)}
    is_json = part.filename is None and _media_type(part.headers).endswith("json")
    if "body" in like or (is_json and "text" not in like):
        with contextlib.suppress(Unreadable):
            return {"body": read_as("body", part.content, {})}
    return text_or_base64(part.content)
