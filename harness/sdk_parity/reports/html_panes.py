"""All that each SDK did, as lines of JSON among which the places that differ are marked."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from ..model import jsontext
from ..model.pointer import child, covers
from ..model.values import written
from .text import inert, inert_lines

_WIDTH = 64

Exchanges = Mapping[str, dict[str, Any] | None]


class Pane(TypedDict):
    title: str
    text: str
    marked: list[int]
    """The numbers of the lines that are at a place that differs."""
    leading: list[int]
    """The numbers of the lines that open an object or list on the way to such a place."""


class _Line(NamedTuple):
    text: str
    marked: bool = False
    leading: bool = False


def exchange_panes(exchanges: Exchanges, places: Collection[str]) -> list[Pane]:
    """SDKs that did the very same share a pane."""
    groups: dict[str, tuple[Any, list[str]]] = {}
    for name, exchange in exchanges.items():
        if exchange is not None:
            value = written(exchange | {"wire": list(map(_headers_sorted, exchange["wire"]))})
            groups.setdefault(jsontext.dumps(value), (value, []))[1].append(name)
    return [_pane(", ".join(names), list(_lines(value, "", places))) for value, names in groups.values()]


def output_pane(sdk: str, output: str) -> Pane:
    return _pane(f"{sdk} printed", list(map(_Line, inert_lines(output))))


def _headers_sorted(request: dict[str, Any]) -> dict[str, Any]:
    """Their order means nothing, and sorted they line up between panes."""
    return (
        request | {"headers": dict(sorted(request["headers"].items()))} if "headers" in request else request
    )


def _pane(title: str, lines: list[_Line]) -> Pane:
    return Pane(
        title=inert(title),
        text="\n".join(inert(line.text) for line in lines),
        marked=[number for number, line in enumerate(lines) if line.marked],
        leading=[number for number, line in enumerate(lines) if line.leading],
    )


def _lines(
    value: Any, at: str, places: Collection[str], indent: str = "", label: str = "", end: str = ""
) -> Iterator[_Line]:
    """What holds one of the places is spread out, so that the place has lines of its own."""
    within = [each for each in places if covers(at, each)]
    if not value or not isinstance(value, dict | list) or within in ([], [at]):
        text = jsontext.pretty(value, indent=indent, used=len(label), width=_WIDTH)
        yield from (_Line(line, marked=bool(within)) for line in f"{indent}{label}{text}{end}".split("\n"))
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    yield _Line(indent + label + opening, leading=True)
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for count, (key, item) in enumerate(members, 1):
        name = f"{jsontext.dumps(key)}: " if isinstance(value, dict) else ""
        yield from _lines(item, child(at, key), within, indent + "  ", name, "," * (count < len(value)))
    yield _Line(indent + closing + end)
