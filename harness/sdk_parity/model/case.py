"""One operation of the contract, ready to run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .values import ABSENT

BASES = {"gateway": "base_url", "control": "control_url"}
"""The names that `base` may give, and the setting that each stands for."""
BODY_KINDS = ("body", "body_keys", "form", "parts", "text", "base64")


class DateIn(NamedTuple):
    """A reply header that is an HTTP date this far ahead of the SDK's clock."""

    ms: float


class Reply(NamedTuple):
    status: int = 200
    headers: tuple[tuple[str, str | DateIn], ...] = ()
    body: bytes = b""
    chunks: tuple[bytes, ...] | None = None
    delay_ms: float = 0
    repeat: int | None = 1
    """None is once or more."""
    fault: Literal["reset", "hang", "abort"] | None = None

    @property
    def content(self) -> bytes:
        return self.body if self.chunks is None else b"".join(self.chunks)


class Service(NamedTuple):
    """A function in a Python file that gives a fresh WSGI app."""

    path: Path
    factory: str


class Expectation(NamedTuple):
    """What `expect` says. A matcher may stand for any part.

    A request in `wire` has `method`, `base` (a URL), `path`, `query`, `headers` and at most one body kind.
    """

    wire: Any
    result: Any = ABSENT
    result_is_response: bool = False
    error: Any = ABSENT
    waits_ms: Any = ABSENT
    needs_agreement: bool = False


class Known(NamedTuple):
    at: tuple[str, ...]
    reason: str


class Scope(NamedTuple):
    """What the cases of one contract file share."""

    file: str
    """The path to show."""
    folders: tuple[Path, ...]
    """Where a service's file is looked for: beside the contract file, then beside parity.toml."""
    line_of: Callable[[int], int]
    header_sets: Mapping[str, Mapping[str, Any]]
    ignore_headers: tuple[str, ...]
    opaque: frozenset[str]
    """Folded names."""


class Case(NamedTuple):
    name: str
    scope: Scope
    position: int
    """Its place among the operations of its file."""
    call: str
    config: dict[str, Any]
    args: list[Any]
    input: dict[str, Any] | None
    drain: bool
    replies: tuple[Reply, ...]
    expect: Expectation | None
    known: Mapping[str, Known]
    service: Service | None = None
    clock_ms: int = 0
    """How far ahead the SDK's wall clock starts. A rerun sets it, to bring out what reads the time."""
    surface: bool = False
    """Asks for the client's methods, and those that the case calls, in place of the result."""

    @property
    def line(self) -> int:
        return self.scope.line_of(self.position)

    @property
    def expected_requests(self) -> list[Any]:
        """Empty if the case has no expectation, or one matcher stands for all of its requests."""
        return self.expect.wire if self.expect and isinstance(self.expect.wire, list) else []

    @property
    def scripted(self) -> int:
        """How many requests it takes to use every reply."""
        return sum(reply.repeat or 1 for reply in self.replies)

    def reply_at(self, index: int) -> Reply | None:
        """The reply to the request with this index, if one is left."""
        for reply in self.replies:
            if reply.repeat is None or index < reply.repeat:
                return reply
            index -= reply.repeat
        return None
