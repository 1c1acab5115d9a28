"""What one SDK did in one case."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from .dump import Dump
from .values import ABSENT, Absent


class Sent(StrEnum):
    """When a request went, as the caller feels it."""

    IN_THE_CALL = "in the call"
    LATE = "after the call"
    AT_EXIT = "at exit"


class Request(NamedTuple):
    """A field that is None is one that the runner cannot tell."""

    method: str
    origin: str
    target: str
    """The raw path and query."""
    headers: list[tuple[str, str]]
    body: bytes
    library: str
    """The HTTP library that sent it, which decides the headers that do not count."""
    reply: int | None = None
    """Which of the case's replies it got. None if there was none for it, or a service answered."""
    at_ms: float | None = None
    """Virtual time from the start of the case."""
    held_ms: float = 0
    """How long it waited on a silent server."""
    sent: Sent | None = None
    proxy: str | Literal[False] | None = None
    """The `host:port` of the proxy that it went through, or False for none."""
    verified: bool | None = None
    """For https: whether the client checks certificates."""


class Origin(StrEnum):
    """Who raised an error."""

    SDK = "sdk"
    LIBRARY = "library"
    LANGUAGE = "language"
    SIGNATURE = "signature"


class Raised(NamedTuple):
    types: list[str]
    """The error's class, then its ancestors."""
    own: int
    """How many of the first `types` are the SDK's own classes."""
    origin: Origin
    message: str
    fields: Mapping[str, Dump]
    where: str

    @property
    def is_breakdown(self) -> bool:
        """Nobody meant to raise it."""
        return self.origin in (Origin.LANGUAGE, Origin.SIGNATURE)


class Outcome(NamedTuple):
    """How one call ended. A stream that broke off has both a result and an error."""

    result: "Dump | Absent" = ABSENT
    error: Raised | None = None
    awaited: bool = False
    handled: bool = False
    """A handler made the call, and not the runner."""


class Problem(NamedTuple):
    """Something that fails a case whatever it expects."""

    kind: Literal["missing", "crash", "hang", "limit", "runaway", "garbled"]
    message: str


class MethodCall(NamedTuple):
    path: str
    optional: Sequence[str] = ()
    """The method's optional parameters, where the language can tell."""
    passed: Sequence[str] = ()


class Surface(NamedTuple):
    client: str | None
    """The name of the client's class, or None if the case built no client."""
    methods: Sequence[str]
    """Dotted paths. Those that an earlier case with this config listed may be left out."""
    calls: Sequence[MethodCall]


class Observation(NamedTuple):
    requests: list[Request]
    outcomes: Sequence[Outcome] = ()
    """One for each call that gives a result."""
    problem: Problem | None = None
    done_ms: float | None = None
    """When the caller was done. None if the runner has no virtual clock."""
    changed: bool | None = None
    """Whether the calls changed their arguments."""
    client: str = ""
    """The name of the client's class."""
    dropped: Sequence[str] = ()
    """The coroutines that the SDK made and never awaited."""
    drew: bool = False
    """The SDK drew a random number."""
    bounds: "tuple[Observation, Observation] | None" = None
    """The same case with every draw at its lowest, and at its highest."""
    output: str = ""
    served: Sequence[bytes] = ()
    """The bodies that a service answered with."""
    surface: Surface | None = None

    @property
    def error(self) -> Raised | None:
        """That of the last call."""
        return self.outcomes[-1].error if self.outcomes else None


Observed = Mapping[str, Observation]
"""What each SDK did in one run of a case, by its name."""
