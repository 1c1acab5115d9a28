"""The exception tree.

CaveError
├── InvalidArgumentError
├── GatewayError
│   ├── HTTPError
│   ├── BadResponseError
│   ├── ConnectionFailedError
│   └── TimedOutError
├── StabilityError
├── RetryLoopError
└── JobsUnavailableError
"""

from typing import Any


class CaveError(Exception):
    """The base of every error that this package raises."""

    code = "cave_error"

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls `cls(*self.args)`, which cannot supply the keyword-only fields.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class InvalidArgumentError(CaveError, ValueError):
    """An argument was refused. No request was sent."""

    code = "cave_invalid_argument"


class GatewayError(CaveError):
    """A request to `path` did not end in a usable reply."""

    code = "cave_gateway_error"

    def __init__(self, message: str, *, path: str) -> None:
        super().__init__(message)
        self.path = path


class HTTPError(GatewayError):
    """The status was not 2xx. `body` is the reply's text, less any key that it echoed."""

    code = "cave_http_error"

    def __init__(self, message: str, *, path: str, status: int, body: str) -> None:
        super().__init__(message, path=path)
        self.status = status
        self.body = body


class BadResponseError(GatewayError):
    """The reply was not strict JSON of the shape that the call needs."""

    code = "cave_bad_response"

    def __init__(self, message: str, *, path: str, status: int) -> None:
        super().__init__(message, path=path)
        self.status = status


class ConnectionFailedError(GatewayError):
    """The connection could not be made, or broke before the reply was complete."""

    code = "cave_connection_error"


class TimedOutError(GatewayError):
    """The call outlasted its deadline."""

    code = "cave_timeout"

    def __init__(self, message: str, *, path: str, timeout_ms: int) -> None:
        super().__init__(message, path=path)
        self.timeout_ms = timeout_ms


class StabilityError(CaveError):
    """A stable or session slot changed its content within one session."""

    code = "cave_unstable_slot"

    def __init__(self, message: str, *, session_id: str, slot_id: str) -> None:
        super().__init__(message)
        self.session_id = session_id
        self.slot_id = slot_id


class RetryLoopError(CaveError):
    """The same tool call was made more than `threshold` times in a row."""

    code = "cave_retry_loop"

    def __init__(self, message: str, *, tool_name: str, repeats: int, threshold: int) -> None:
        super().__init__(message)
        self.tool_name = tool_name
        self.repeats = repeats
        self.threshold = threshold


class JobsUnavailableError(CaveError):
    """The gateway does not run asynchronous jobs."""

    code = "cave_async_jobs_unavailable"
