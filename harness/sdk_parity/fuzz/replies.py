"""The changes to a case's replies: their fields, the replies as a whole, and how a stream arrives."""

import re
from collections.abc import Iterator
from typing import Any

from ..judge.compare import equal
from ..model import jsontext
from ..model.case import DateIn, Reply
from ..model.values import ABSENT
from . import hazards
from .arguments import suits
from .changes import Change, Hazard, Place, content_type, json_body, put, spelled_place
from .seeds import Seed

_JSON = (("content-type", "application/json"),)
_ERROR = b'{"error":{"message":"x"}}'
_CODED_ERROR = b'{"error":{"message":"x","code":"inner_code"},"code":"outer_code"}'
_LONGEST_CUT = 300
_EVENT = re.compile(rb"(?m)^(?:data: ?)?(\{.*\})\r?$")
_EVENT_SHAPES = 3
_CURSOR = re.compile(r"(?i)cursor|page_?token|next_?token|^next$")
_STRING_VALUE = re.compile(rb'(:\s*")((?:[^"\\]|\\.)*")')
_FIELD_TEXT = ("", "é", "😀", " ", "\u0085", "a b", hazards.PATH_BREAKER, hazards.QUERY_BREAKER)


def reply_changes(seed: Seed, origin: str) -> Iterator[Change]:
    case = seed.case
    for index, reply in enumerate(case.replies):
        if index > 2 and index < len(case.replies) - 1:
            continue
        before, after = case.replies[:index], case.replies[index + 1 :]
        yield from _fields(seed, reply, index)
        scripts = [(each, (*before, each.value, *after)) for each in _bodies(reply)]
        if index in (0, len(case.replies) - 1):
            scripts += [(each, (*before, each.value._replace(repeat=None))) for each in _failures()]
        if index == 0:
            location = f"{origin.partition(':')[0]}://{hazards.SECOND_ORIGIN}/moved"
            for status in (302, 307):
                moved = Reply(status, (("location", location),))
                hazard = Hazard("redirects", f"{status} to a second origin", None, "redirect")
                scripts.append((hazard, (moved, *case.replies)))
            if after and reply.status == 200 and reply.repeat == 1:
                scripts.append(
                    (Hazard("pages", "three times over", None), (reply._replace(repeat=3), *after))
                )
        for hazard, script in scripts:
            label = f"reply {index + 1}: {hazard.label}" if len(case.replies) > 1 else hazard.label
            yield Change(("replies",), hazard._replace(label=label, value=script))


def _fields(seed: Seed, reply: Reply, index: int) -> Iterator[Change]:
    body, root = json_body(reply), ("replies", index, "body")
    for place, value, siblings in [(root, body, []), *hazards.walk(body, root)]:
        found = [
            each
            for each in hazards.for_value(value, siblings)
            if each.kind not in ("encoding", "text") or each.value in _FIELD_TEXT or each.label[0] != '"'
        ]
        if isinstance(value, str):
            found.append(hazards.hazard("odd replies", "unknown_value"))
        elif type(value) is int:
            found += [hazards.hazard("numbers", 2**53 + 1)] + [hazards.hazard("numbers", float(value))] * (
                abs(value) < 2**53
            )
        elif value is None and _CURSOR.search(str(place[-1])):
            found.append(hazards.hazard("pages", "cursor_2"))
        elif isinstance(value, dict):
            found.append(Hazard("odd replies", "with an extra field", value | {"extra_field": "x"}))
            found += [Hazard("falsy values", "{}", {}), next(hazards.user_keys(value))]
        if place != root:
            found.append(hazards.hazard("odd replies", None))
            if isinstance(place[-1], str):
                found.append(Hazard("odd replies", "left out", ABSENT))
        yield from (
            Change(place, each)
            for each in found
            if type(each.value) is not type(value) or not equal(each.value, value)
            if suits(seed, place, value, each.value)
        )


def _failures() -> Iterator[Hazard]:
    """Each stands for every request from there on, so that a retry gets the same."""
    for status in (400, 401, 404, 409):
        yield Hazard("odd replies", f"status {status}", Reply(status, _JSON, _ERROR))
    for status in (408, 429, 500, 503):
        yield Hazard("retries", f"status {status}", Reply(status, _JSON, _ERROR))
    yield Hazard("odd replies", "status 400 with an error code", Reply(400, _JSON, _CODED_ERROR))
    for status in (400, 500):
        for body in (b'{"message":"x"}', b""):
            yield Hazard(
                "odd replies",
                f"status {status} with {body.decode() or 'no body'}",
                Reply(status, _JSON, body),
            )
    yield Hazard(
        "odd replies", "an HTML 502", Reply(502, (("content-type", "text/html"),), b"<h1>Bad Gateway</h1>")
    )
    for status in (429, 503):
        for wait in ("0", "2", "300", DateIn(30_000), "soon"):
            label = f"status {status} with Retry-After: {wait if isinstance(wait, str) else 'a date'}"
            yield Hazard("retries", label, Reply(status, (*_JSON, ("retry-after", wait)), _ERROR))
    yield Hazard("retries", "a reset", Reply(fault="reset"))


def _bodies(reply: Reply) -> Iterator[Hazard]:
    if reply.fault or any(
        name.lower() in ("content-encoding", "content-length") for name, _ in reply.headers
    ):
        return
    media, content = content_type(reply), reply.content
    if reply.status == 200:
        yield Hazard("odd replies", "status 204", Reply(204, repeat=reply.repeat))
        yield Hazard("odd replies", "status 201", reply._replace(status=201))
        yield Hazard("odd replies", "an empty body", reply._replace(body=b"", chunks=None))
    if json_body(reply) is not ABSENT:
        for body in (b"null", b"[]", content[: len(content) // 2]):
            label = (
                f"the body {body.decode()}"
                if len(body) < 5 and body in (b"null", b"[]")
                else "half of its JSON"
            )
            yield Hazard("odd replies", label, reply._replace(body=body))
    elif content and (reply.chunks is not None or re.search("event-stream|ndjson|jsonl", media)):
        yield from _streams(reply, content)
        yield from _events(reply, content)


def _events(reply: Reply, content: bytes) -> Iterator[Hazard]:
    """Changes each field of a stream's JSON events once. A stream is slow to serve, so these are few."""
    done: set[Place] = set()
    shapes = 0
    for number, match in enumerate(_EVENT.finditer(content), 1):
        try:
            event = jsontext.loads(match[1].decode())
        except ValueError:
            continue
        fields = [(place, value) for place, value, _ in hazards.walk(event, ("",)) if place not in done]
        done.update(place for place, _ in fields)
        for place, value in fields:
            where = spelled_place(place).removeprefix(".")
            for each in _for_event_field(place, value):
                text = jsontext.dumps(put(event, place[1:], each.value)).encode()
                chunk = content[: match.start(1)] + text + content[match.end(1) :]
                label = f"event {number}, {where}: {each.label}"
                yield Hazard("events", label, reply._replace(body=b"", chunks=(chunk,)))
        shapes += bool(fields)
        if shapes == _EVENT_SHAPES:
            return


def _for_event_field(place: Place, value: Any) -> Iterator[Hazard]:
    if value:
        yield hazards.hazard("events", type(value)())
    if isinstance(value, str):
        yield hazards.hazard("events", "unknown_value")
    if value is not None:
        yield hazards.hazard("events", None)
    if isinstance(place[-1], str):
        yield Hazard("events", "left out", ABSENT)


def _streams(reply: Reply, content: bytes) -> Iterator[Hazard]:
    def stream(label: str, *chunks: bytes) -> Hazard:
        return Hazard("streams", label, reply._replace(body=b"", chunks=chunks))

    def cut(data: bytes) -> list[bytes]:
        """At every byte; in a long stream, only inside characters and line ends."""
        pattern = rb"(?s)." if len(data) <= _LONGEST_CUT else rb"(?s)[\r\n\x80-\xff]|[^\r\n\x80-\xff]+"
        pieces: list[bytes] = re.findall(pattern, data)
        return [*pieces[:_LONGEST_CUT], b"".join(pieces[_LONGEST_CUT:])][: len(pieces)]

    def holding(text: str) -> bytes:
        """With the text at the end of each JSON string, or else of each data line."""
        edited, count = _STRING_VALUE.subn(lambda match: match[0][:-1] + text.encode() + b'"', content)
        return edited if count else re.sub(rb"(?m)^(data: ?[A-Za-z ]+)", rb"\1" + text.encode(), content)

    yield stream("in one chunk", content)
    accented = holding("é")
    if (middle := accented.find("é".encode()) + 1) > 0:
        yield stream("with é in its text, cut inside that", accented[:middle], accented[middle:])
    yield stream("cut at every byte", *cut(content))
    yield stream("with é😀 in its text, cut inside each character", *cut(holding("é😀")))
    yield stream("with a raw U+2028 in its text", holding("\u2028"))
    yield stream("with a raw U+0085 in its text", holding("\u0085"))
    lines = content.replace(b"\r\n", b"\n")
    yield stream("with CRLF", lines.replace(b"\n", b"\r\n"))
    yield stream("with CRLF, cut between the two", *re.split(rb"(?<=\r)", lines.replace(b"\n", b"\r\n")))
    yield stream("with no last line end", lines.rstrip(b"\n"))
    yield Hazard(
        "streams",
        "broken off halfway",
        reply._replace(body=b"", chunks=(content[: len(content) // 2],), fault="abort"),
    )
    if re.search(rb"(?m)^data:", content):
        yield stream("with CR", lines.replace(b"\n", b"\r"))
        yield stream("with a BOM", b"\xef\xbb\xbf" + content)
        yield stream("with no space after data:", re.sub(rb"(?m)^data: ", b"data:", content))
        yield stream("with no last blank line", lines.rstrip(b"\n") + b"\n")
        yield stream("with a block that holds only retry: 100", b"retry: 100\n\n" + content)
        yield stream("with a comment", b": ping\n\n" + content)
    else:
        yield stream("with an empty line", b"\n" + content)
