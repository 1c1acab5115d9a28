"""One operation of the contract, ready to run."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from . import urls
from .observation import Observation
from .values import ABSENT, Value

BASES = {"gateway": "base_url", "control": "control_url"}
"""The names that `base` may give, and the setting that each stands for."""
BODY_KINDS = ("body", "body_keys", "form", "parts", "text", "base64")
NOW_MS = 1_798_749_296_750
"""2026-12-31T20:34:56.750Z, where the clock starts. In the SDKs' time zone it is already another year."""


class DateIn(NamedTuple):
    """A reply header that is an HTTP date this far ahead of the SDK's clock."""

    ms: float


class When(NamedTuple):
    """The requests that a reply is for."""

    method: str | None
    paths: tuple[str, ...] | None
    """The raw path, with the prefix of each base and with none."""
    query: Mapping[str, Value]

    def fits(self, method: str, target: str) -> bool:
        path, _, text = target.partition("?")
        query = urls.parse_query(text)
        return (
            self.method in (None, method)
            and (self.paths is None or path in self.paths)
            and all(query.get(name, ABSENT) == value for name, value in self.query.items())
        )


class Reply(NamedTuple):
    status: int = 200
    headers: tuple[tuple[str, str | DateIn], ...] = ()
    body: bytes = b""
    chunks: tuple[bytes, ...] | None = None
    delay_ms: float = 0
    repeat: int | None = 1
    """None is once or more."""
    fault: Literal["reset", "hang", "abort"] | None = None
    when: When | None = None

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
    also: Mapping[str, Value] = MappingProxyType({})
    """By place: what the SDKs would otherwise only have to agree on."""
    fresh: tuple[str, ...] = ()
    """The places whose value is new for each call."""
    jitter: bool = False
    """Each `$between` is the span of a random number, and every SDK must reach both of its ends."""

    @property
    def parts(self) -> dict[str, Value]:
        """What it says, by the first step of a place."""
        parts = {"wire": self.wire, "error": self.error, "result": self.result, "waits_ms": self.waits_ms}
        return {name: part for name, part in parts.items() if part is not ABSENT}


class Known(NamedTuple):
    at: Mapping[str, Value]
    """Each place, with the value that is accepted there."""
    reason: str
    pinned: bool = True
    """False if the contract only lists the places, which accepts nothing."""
    reasons: Mapping[str, str] = MappingProxyType({})
    """By place."""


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
    now_ms: int = NOW_MS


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
    now_ms: int = NOW_MS
    env: Mapping[str, str] = MappingProxyType({})
    finding: bool = False
    """`parity fuzz` saved it, and could not know how many of its replies the mended SDKs would use."""
    gap: str = ""
    """The reason why some SDKs lack its method, if `[surface.uneven]` gives one."""
    turn: int = 0
    """With the name it seeds the SDK's random numbers, so a rerun at another turn brings out its ids."""
    draw: Literal[0, 1] | None = None
    """Makes every random number its lowest, or its highest."""
    rounds: int = 1
    """How many times the call is made on one client. `replies` serves all of them."""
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

    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self.turn} {self.name}".encode(errors="replace"))

    def leaves_out(self, seen: Observation) -> bool:
        """Whether the SDK lacks the method on purpose."""
        return (
            bool(self.gap)
            and seen.problem is not None
            and seen.problem.kind == "missing"
            and not seen.requests
        )

    def reply_for(self, method: str, target: str, used: Mapping[int, int]) -> int | None:
        """Which reply a request gets, given how often each has been used. One with `when` goes first."""
        left = [
            (reply.when is None, index)
            for index, reply in enumerate(self.replies)
            if (reply.repeat is None or used.get(index, 0) < reply.repeat)
            and (reply.when is None or reply.when.fits(method, target))
        ]
        return min(left)[1] if left else None

    def reply_at(self, index: int) -> int | None:
        """Which reply the request with this index gets, in a case with no `when`."""
        for position, reply in enumerate(self.replies):
            if reply.repeat is None or index < reply.repeat:
                return position
            index -= reply.repeat
        return None
