"""What one SDK did in one case."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from .values import ABSENT


class Request(NamedTuple):
    method: str
    origin: str
    target: str
    """The raw path and query."""
    headers: list[tuple[str, str]]
    body: bytes
    library: str
    """The HTTP library that sent it, which decides the headers that do not count."""


class Raised(NamedTuple):
    types: list[str]
    """The error's class, then its ancestors."""
    message: str
    fields: dict[str, Any]
    own: bool
    """The class is the SDK's, not the language's or an HTTP library's."""
    refused: bool
    """The method's signature did not take the arguments."""
    where: str


class Problem(NamedTuple):
    """Something that fails a case whatever it expects."""

    kind: Literal["missing", "crash", "hang", "limit", "runaway", "garbled", "late"]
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
    waits_ms: list[float] | None = None
    """None if the runner cannot see sleeps."""
    result: Any = ABSENT
    error: Raised | None = None
    problem: Problem | None = None
    output: str = ""
    served: Sequence[bytes] = ()
    """The bodies that a service answered with."""
    surface: Surface | None = None
