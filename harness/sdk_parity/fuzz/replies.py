"""The changes to a case's replies: to their fields, and to the replies as a whole."""

import re
from collections.abc import Iterator
from typing import Any

from ..judge.compare import equal
from ..model.case import DateIn, Reply
from ..model.values import ABSENT
from . import hazards, streams
from .arguments import suits
from .changes import Change, Hazard, Place, json_body
from .codings import asks_for, compressors
from .seeds import Seed

_JSON = (("content-type", "application/json"),)
_ERROR = b'{"error":{"message":"x"}}'
_CODED_ERROR = b'{"error":{"message":"x","code":"inner_code"},"code":"outer_code"}'
_CURSOR = re.compile(r"(?i)cursor|page_?token|next_?token|^next$")
_FIELD_TEXT = ("", "é", "😀", " ", "\u0085", "a b", hazards.PATH_BREAKER, hazards.QUERY_BREAKER)


def reply_changes(seed: Seed) -> Iterator[Change]:
    """Of a long script, only the first three replies and the last."""
    replies = seed.case.replies if seed.requests else ()
    for index, reply in enumerate(replies):
        if index < 3 or index == len(replies) - 1:
            yield from _fields(seed, reply, index)
            for hazard, script in _scripts(seed, reply, index):
                label = f"reply {index + 1}: {hazard.label}" if len(replies) > 1 else hazard.label
                yield Change(("replies",), hazard._replace(label=label, value=script))


def _scripts(seed: Seed, reply: Reply, index: int) -> Iterator[tuple[Hazard, tuple[Reply, ...]]]:
    """Each hazard for one reply, with all of the replies that the case then has."""
    before, after = seed.case.replies[:index], seed.case.replies[index + 1 :]
    for each in _bodies(seed, reply, index):
        yield each, (*before, each.value._replace(when=reply.when), *after)
    if not before or not after:
        others = after if reply.when else tuple(each for each in after if each.when)
        for each in (*_failures(), *(() if before else _hangs(seed, reply))):
            # It answers every request from there on, so that a retry gets the same.
            failure = each.value._replace(repeat=None, when=reply.when)
            yield each, (*before, failure, *others) if reply.when else (*before, *others, failure)
    if not before:
        origin = next(request.origin for seen in seed.observed.values() for request in seen.requests)
        location = (("location", f"{origin.partition(':')[0]}://{hazards.SECOND_ORIGIN}/moved"),)
        for status in (302, 307):
            moved = Hazard("redirects", f"{status} to a second origin", None, "redirect")
            yield moved, (Reply(status, location, when=reply.when), reply, *after)
        if after and reply.status == 200 and reply.repeat == 1:
            yield Hazard("pages", "three times over", None), (reply._replace(repeat=3), *after)


def _fields(seed: Seed, reply: Reply, index: int) -> Iterator[Change]:
    body, root = json_body(reply), ("replies", index, "body")
    for place, value, siblings in [(root, body, []), *hazards.walk(body, root)]:
        found = [each for each in hazards.for_value(value, siblings) if _is_for_a_field(each)]
        found += _from_a_server(place, value)
        if place != root:
            found.append(hazards.hazard("odd replies", None))
            if isinstance(place[-1], str):
                found.append(Hazard("odd replies", "left out", ABSENT))
        for each in found:
            is_other = type(each.value) is not type(value) or not equal(each.value, value)
            if is_other and suits(seed, place, value, each.value):
                yield Change(place, each)


def _is_for_a_field(hazard: Hazard) -> bool:
    """Replies have many fields, so each gets only some of the fixed texts."""
    is_fixed_text = hazard.kind in ("encoding", "text") and hazard.label.startswith('"')
    return not is_fixed_text or hazard.value in _FIELD_TEXT


def _from_a_server(place: Place, value: Any) -> Iterator[Hazard]:
    if isinstance(value, str):
        yield hazards.hazard("odd replies", "unknown_value")
        yield from hazards.for_status(str(place[-1]), value)
    elif type(value) is int:
        yield hazards.hazard("numbers", 2**53 + 1)._replace(family="2^53+1")
        if abs(value) < 2**53:
            yield hazards.hazard("numbers", float(value))
    elif value is None and _CURSOR.search(str(place[-1])):
        yield hazards.hazard("pages", "cursor_2")
    elif isinstance(value, dict):
        yield Hazard("odd replies", "with an extra field", value | {"extra_field": "x"})
        yield Hazard("falsy values", "{}", {})
        yield next(hazards.user_keys(value))


def _failures() -> Iterator[Hazard]:
    def odd(label: str, reply: Reply) -> Hazard:
        return Hazard("odd replies", label, reply, family="5xx" if reply.status >= 500 else "")

    for status in (400, 401, 404, 409):
        yield odd(f"status {status}", Reply(status, _JSON, _ERROR))
    for status in (408, 429, 500, 503):
        yield Hazard("retries", f"status {status}", Reply(status, _JSON, _ERROR))
    yield odd("status 400 with an error code", Reply(400, _JSON, _CODED_ERROR))
    for status in (400, 500):
        for body in ('{"message":"x"}', ""):
            yield odd(f"status {status} with {body or 'no body'}", Reply(status, _JSON, body.encode()))
    yield odd("an HTML 502", Reply(502, (("content-type", "text/html"),), b"<h1>Bad Gateway</h1>"))
    for status in (429, 503):
        for wait in ("0", "2", "300", DateIn(30_000), "soon"):
            label = f"status {status} with Retry-After: {wait if isinstance(wait, str) else 'a date'}"
            yield Hazard("retries", label, Reply(status, (*_JSON, ("retry-after", wait)), _ERROR))
    yield Hazard("retries", "a reset", Reply(fault="reset"))


def _hangs(seed: Seed, reply: Reply) -> Iterator[Hazard]:
    """Only a virtual clock can wait for a time-out at no cost."""
    if all(seen.done_ms is not None for seen in seed.observed.values()):
        yield Hazard("time-outs", "a reply that hangs", Reply(fault="hang"), "hang")
        if len(reply.content) > 1 and _is_whole(reply):
            half = reply._replace(body=b"", chunks=(reply.content[: len(reply.content) // 2],), fault="hang")
            yield Hazard("time-outs", "a reply that hangs halfway through its body", half, "hang")


def _is_whole(reply: Reply) -> bool:
    """Whether its body can be changed: it has no fault, and no header that describes its bytes."""
    names = {name.lower() for name, _ in reply.headers}
    return not reply.fault and not names & {"content-encoding", "content-length"}


def _bodies(seed: Seed, reply: Reply, index: int) -> Iterator[Hazard]:
    if not _is_whole(reply):
        return
    if reply.status == 200:
        yield Hazard("odd replies", "status 204", Reply(204, repeat=reply.repeat))
        yield Hazard("odd replies", "status 201", reply._replace(status=201))
        yield Hazard("odd replies", "an empty body", reply._replace(body=b"", chunks=None))
    if not (content := reply.content):
        return
    is_json, has_events = json_body(reply) is not ABSENT, streams.has_events(reply)
    if is_json:
        yield Hazard("odd replies", "the body null", reply._replace(body=b"null"))
        yield Hazard("odd replies", "the body []", reply._replace(body=b"[]"))
        yield Hazard("odd replies", "half of its JSON", reply._replace(body=content[: len(content) // 2]))
    elif has_events or reply.chunks is not None:
        yield from streams.deliveries(reply, content)
        yield from streams.events(reply, content)
    if reply.status < 300 and (seed.gives_bytes or not (is_json or has_events)):
        yield Hazard("downloads", "a body that is not UTF-8", _with_content(reply, hazards.NOT_TEXT))
    for coding, compress in compressors().items():
        if any(asks_for(seen, index, coding) for seen in seed.observed.values()):
            packed = _with_content(reply, compress(content))
            packed = packed._replace(headers=(*reply.headers, ("content-encoding", coding)))
            yield Hazard("compression", f"compressed with {coding}", packed, coding=(index, coding))


def _with_content(reply: Reply, content: bytes) -> Reply:
    return reply._replace(body=content) if reply.chunks is None else reply._replace(chunks=(content,))
