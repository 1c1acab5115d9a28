"""The shapes of the runner protocol's messages. schemas/runner.schema.json says what each key means."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"


class Hello(TypedDict):
    type: Literal["hello"]
    protocol: int
    token: str
    features: NotRequired[list[str]]


class Ready(TypedDict):
    type: Literal["ready"]
    handlers: NotRequired[list[str]]
    printed: NotRequired[int]


class Failed(TypedDict):
    type: Literal["failed"]
    message: str


class Connected(TypedDict):
    type: Literal["connection"]
    id: int
    port: int
    host: str
    to_port: NotRequired[int]
    library: NotRequired[str]
    mocked: NotRequired[int]
    at_ms: NotRequired[float]
    paced: NotRequired[bool]


class Read(TypedDict):
    type: Literal["read"]
    port: int
    bytes: int


class Elapsed(TypedDict):
    type: Literal["elapsed"]
    port: int


class Bare(TypedDict):
    type: Literal["trust", "exited"]


class Error(TypedDict):
    types: list[str]
    origin: str
    message: str
    own: NotRequired[int]
    fields: NotRequired[dict[str, Json]]
    where: NotRequired[str]


class Ending(TypedDict, total=False):
    result: Json
    error: Error
    awaited: bool


class Mocked(TypedDict):
    method: str
    url: str
    headers: list[tuple[str, str]]
    body: str
    library: str


class RequestNote(TypedDict, total=False):
    at_ms: float
    held_ms: float
    sent: Literal["late", "exit"]
    verified: bool
    port: int
    mocked: Mocked


class Trouble(TypedDict):
    kind: Literal["missing", "limit", "hang"]
    message: str
    call: NotRequired[int]
    members: NotRequired[list[list[str]]]


class Called(TypedDict):
    path: str
    optional: NotRequired[list[str]]
    passed: NotRequired[list[str]]


class Methods(TypedDict):
    client: NotRequired[str]
    methods: list[str]
    calls: list[Called]


class Observed(TypedDict):
    type: Literal["observed"]
    id: int
    outcomes: NotRequired[list[Ending]]
    requests: NotRequired[list[RequestNote]]
    done_ms: NotRequired[float]
    changed: NotRequired[bool]
    client: NotRequired[str]
    dropped: NotRequired[list[str]]
    drew: NotRequired[bool]
    problem: NotRequired[Trouble]
    spent: NotRequired[bool]
    printed: NotRequired[int]
    surface: NotRequired[Methods]


Message: TypeAlias = Hello | Ready | Failed | Connected | Read | Elapsed | Bare | Observed
