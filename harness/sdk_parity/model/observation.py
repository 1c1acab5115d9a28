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
