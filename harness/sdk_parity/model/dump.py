"""What a runner saw in a result or an error, before the judge has decided what in it is data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from .values import Scalar


class Skipped(Enum):
    """Something that a runner does not go into."""

    CLIENT = "client"
    CYCLE = "cycle"
    FUNCTION = "function"
    MACHINERY = "machinery"
    REQUEST = "request"


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP library's response."""

    status: int
    body: bytes | None = None


@dataclass(frozen=True, slots=True)
class Awaitable:
    """Something that the caller would still have to await, and what that gives."""

    value: "Dump"


@dataclass(frozen=True, slots=True)
class Instance:
    """An object that is no plain data. docs/runner-protocol.md says what each part holds."""

    name: str
    attributes: Mapping[str, "Dump"] = field(default_factory=dict)
    properties: Mapping[str, "Dump"] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()
    private: Mapping[str, "Dump"] = field(default_factory=dict)
    entries: Mapping[str, "Dump"] | None = None
    exported: "Dump" = None
    value: "Dump" = None
    text: str | None = None
    items: Sequence["Dump"] | None = None
    stream: bool = False


Dump: TypeAlias = Scalar | Skipped | Response | Awaitable | Instance | list["Dump"] | dict[str, "Dump"]


def plain(dump: object) -> object:
    """All that a dump holds, as plain data with its names, to search it."""
    match dump:
        case Instance():
            named = {**dump.private, **dump.properties, **dump.attributes, **(dump.entries or {})}
            return plain([named, dump.exported, dump.value, dump.text, list(dump.items or ())])
        case Awaitable(inner) | Response(_, inner):
            return plain(inner)
        case dict():
            return {key: plain(item) for key, item in dump.items()}
        case list():
            return [plain(item) for item in dump]
    return dump
