"""Reads the replies of an operation."""

from typing import Any

from ..model import jsontext, limits, urls
from ..model.case import BASES, DateIn, Reply, Scope, Service, When
from ..model.schema import Invalid
from ..model.values import native
from . import markers
from .files import shown

_CONTENT_TYPES = {
    "body": "application/json",
    "text": "text/plain; charset=utf-8",
    "base64": "application/octet-stream",
    "chunks": None,
}
_JSON = (("content-type", "application/json"),)
_ALWAYS_RESET = (Reply(fault="reset", repeat=None),)


def at_most_one(value: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    given = [key for key in keys if key in value]
    if len(given) > 1:
        raise Invalid((given[1],), f'"{given[0]}" and "{given[1]}" cannot stand together.')
    return given[0] if given else None


def read_replies(operation: dict[str, Any], config: dict[str, Any]) -> tuple[Reply, ...]:
    source = at_most_one(operation, ("response", "transport", "replies", "service"))
    if source is None or source == "service":
        return ()
    if source == "transport":
        return _ALWAYS_RESET
    if source == "response":
        return (Reply(headers=_JSON, body=_content("body", operation[source], source)),)
    replies: list[Reply] = []
    for index, reply in enumerate(operation[source]):
        try:
            when = _when(reply["when"], config) if "when" in reply else None
            if any(each.repeat is None and each.when == when for each in replies):
                raise Invalid((), 'this reply is never reached: one before it has "repeat": true.')
            replies.append(_reply(reply)._replace(when=when))
        except Invalid as invalid:
            raise invalid.under(source, index) from None
    if sum(reply.repeat or 1 for reply in replies) > limits.REQUESTS:
        raise Invalid((source,), f"a case may have at most {limits.REQUESTS} replies.")
    return tuple(replies)


def read_service(operation: dict[str, Any], scope: Scope) -> Service | None:
    if "service" not in operation:
        return None
    name, _, factory = operation["service"].rpartition(":")
    path = next((folder / name for folder in scope.folders if (folder / name).is_file()), None)
    if path is None:
        raise Invalid(("service",), f"the service's file {shown(scope.folders[0] / name)} does not exist.")
    return Service(path.resolve(), factory)


def _when(when: dict[str, Any], config: dict[str, Any]) -> When:
    """Written as a request is: `path` follows a base's own prefix, and may hold the query."""
    path, _, text = when.get("path", "").partition("?")
    urls_given = (config.get(key) for key in BASES.values())
    prefixes = [urls.split_base(url)[1] for url in urls_given if str(url).startswith(("http://", "https://"))]
    paths = tuple(prefix + path for prefix in (*prefixes, "")) if "path" in when else None
    query = {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in when.get("query", {}).items()
    }
    return When(when["method"].upper() if "method" in when else None, paths, urls.parse_query(text) | query)


def _reply(reply: dict[str, Any]) -> Reply:
    kind = at_most_one(reply, tuple(_CONTENT_TYPES))
    status, fault = int(reply.get("status", 200)), reply.get("fault")
    if fault == "reset" and kind:
        raise Invalid(("fault",), f'a reset comes before any reply, so "{kind}" is never sent. Use "abort".')
    headers = [
        (name, DateIn(float(value["$date_in_ms"])) if isinstance(value, dict) else value)
        for name, values in reply.get("headers", {}).items()
        for value in (values if isinstance(values, list) else [values])
    ]
    content_type = _CONTENT_TYPES[kind] if kind else None
    if content_type and not any(name.lower() == "content-type" for name in reply.get("headers", {})):
        headers.append(("content-type", content_type))
    body, chunks = b"", None
    if kind == "chunks":
        chunks = tuple(
            _content("text", chunk, kind, index)
            if isinstance(chunk, str)
            else _content("base64", chunk["$bytes"], kind, index)
            for index, chunk in enumerate(reply[kind])
        )
    elif kind:
        body = _content(kind, reply[kind], kind)
    if status in (204, 205, 304) and (body or chunks):
        raise Invalid((kind or "status",), f"a reply with status {status} cannot have a body.")
    if chunks is None and (fault == "abort" or (fault == "hang" and kind)):
        body, chunks = b"", (body,)
    repeat = reply.get("repeat", 1)
    repeat = None if repeat is True else int(repeat)
    return Reply(status, tuple(headers), body, chunks, float(reply.get("delay_ms", 0)), repeat, fault)


def _content(kind: str, value: Any, *place: str | int) -> bytes:
    try:
        if kind == "body":
            value = jsontext.dumps(markers.reply_body(value))
        content: bytes = native("$bytes", value) if kind == "base64" else value.encode()
    except Invalid as invalid:
        raise invalid.under(*place) from None
    except UnicodeEncodeError:
        raise Invalid(place, 'UTF-8 cannot hold a lone surrogate. Give the bytes as "base64".') from None
    except ValueError as error:
        raise Invalid(place, f"not valid base64: {error}.") from None
    if len(content) > limits.BODY_BYTES:
        raise Invalid(place, f"the body is larger than the limit of {limits.BODY_BYTES // limits.MIB} MiB.")
    return content
