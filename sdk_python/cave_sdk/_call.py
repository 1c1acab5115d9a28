"""A gateway call as a value: what to send and how to read the reply, with no I/O."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")

DEFAULT_TIMEOUT_MS = 30_000
SLOW_TIMEOUT_MS = 300_000


@dataclass(frozen=True)
class Call(Generic[T]):
    method: Literal["GET", "POST"]
    path: str
    parse: Callable[[Any], T]
    body: Mapping[str, object] | None = None
    headers: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    # An `api-key` call is not part of any trace, so it carries no trace headers either.
    auth: Literal["bearer", "api-key"] = "bearer"
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    # Gives the result in place of any `GatewayError`.
    fallback: Callable[[], T] | None = None


@dataclass(frozen=True)
class Settled(Generic[T]):
    """A call whose result is known without a request."""

    result: T


class ShapeError(Exception):
    """Raised by `Call.parse`. The message completes "the reply ...", and quotes none of it."""


def verbatim(reply: Any) -> Any:
    return reply


def reply_object(reply: object) -> dict[str, Any]:
    if not isinstance(reply, dict):
        raise ShapeError("is not a JSON object")
    return reply


def reply_string(value: object, default: T) -> str | T:
    return value if isinstance(value, str) else default


def pick(own: Mapping[str, T], entries: object, key: str) -> dict[str, T]:
    """The caller's own objects that a list in the reply names by `key`, in the reply's order."""
    if not isinstance(entries, list):
        raise ShapeError("lacks the list of what was chosen")
    picked: dict[str, T] = {}
    for entry in entries:
        label = entry.get(key) if isinstance(entry, dict) else None
        if not isinstance(label, str) or label not in own or label in picked:
            raise ShapeError(f"lists an unknown or repeated {key}")
        picked[label] = own[label]
    return picked
