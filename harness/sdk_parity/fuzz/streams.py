"""The changes to a stream: to its events, and to how it arrives."""

import re
from collections.abc import Iterator
from typing import Any

from ..model import jsontext
from ..model.case import Reply
from ..model.values import ABSENT
from . import hazards
from .changes import Hazard, Place, content_type, put, spelled_place

_LONGEST_CUT = 300
_DATA = re.compile(rb"(?m)^data:")
_EVENT = re.compile(rb"(?m)^(?:data: ?)?(\{.*\})\r?$")
_EVENT_SHAPES = 3
_STRING_VALUE = re.compile(rb'(:\s*")((?:[^"\\]|\\.)*")')


def has_events(reply: Reply) -> bool:
    looks_so = reply.chunks is not None and (_DATA.search(reply.content) or _EVENT.search(reply.content))
    return bool(looks_so or re.search("event-stream|ndjson|jsonl", content_type(reply)))


def events(reply: Reply, content: bytes) -> Iterator[Hazard]:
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


def deliveries(reply: Reply, content: bytes) -> Iterator[Hazard]:
    def stream(label: str, *chunks: bytes, family: str = "") -> Hazard:
        return Hazard("streams", label, reply._replace(body=b"", chunks=chunks), family=family or label)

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
        yield stream(
            "with é in its text, cut inside that", accented[:middle], accented[middle:], family="cut"
        )
    yield stream("cut at every byte", *cut(content), family="cut")
    yield stream("with é😀 in its text, cut inside each character", *cut(holding("é😀")), family="cut")
    for character in "\u2028\u0085":
        yield stream(f"with a raw U+{ord(character):04X} in its text", holding(character), family="raw")
    lines = content.replace(b"\r\n", b"\n")
    crlf = lines.replace(b"\n", b"\r\n")
    yield stream("with CRLF", crlf, family="CR")
    yield stream("with CRLF, cut between the two", *re.split(rb"(?<=\r)", crlf), family="CR")
    yield stream("with no last line end", lines.rstrip(b"\n"), family="end")
    broken = reply._replace(body=b"", chunks=(content[: len(content) // 2],), fault="abort")
    yield Hazard("streams", "broken off halfway", broken, family="abort")
    if _DATA.search(content):
        yield stream("with CR", lines.replace(b"\n", b"\r"), family="CR")
        yield stream("with a BOM", b"\xef\xbb\xbf" + content)
        yield stream("with no space after data:", re.sub(rb"(?m)^data: ", b"data:", content))
        yield stream("with no last blank line", lines.rstrip(b"\n") + b"\n", family="end")
        yield stream("with a block that holds only retry: 100", b"retry: 100\n\n" + content)
        yield stream("with a comment", b": ping\n\n" + content)
    else:
        yield stream("with an empty line", b"\n" + content)
