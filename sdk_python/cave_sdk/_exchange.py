"""One call as HTTP: its URL, headers and bytes, and what each way of ending means. No I/O."""

import json
from typing import Generic, TypeVar

from . import _arguments as check
from . import _json
from ._call import Call, ShapeError
from ._config import Config
from ._errors import BadResponseError, ConnectionFailedError, HTTPError, InvalidArgumentError, TimedOutError

T = TypeVar("T")

UPSTREAM_KEY_HEADER = "x-cave-upstream-key"
_MAX_URL_LENGTH = 8192
_MAX_REPLY_MIB = 64


class Exchange(Generic[T]):
    def __init__(self, config: Config, call: Call[T], timeout_ms: int | None) -> None:
        self.method = call.method
        self.url = config.base_url + call.path
        if len(self.url) > _MAX_URL_LENGTH:
            raise InvalidArgumentError(f"The request's URL is longer than {_MAX_URL_LENGTH} characters.")
        self.headers = _headers(config, call)
        self.content = None if call.body is None else _json.encode(call.body)
        self.timeout_ms = timeout_ms or config.timeout_ms or call.timeout_ms
        self._parse = call.parse
        self._path = call.path.partition("?")[0]
        self._keys = [config.api_key, self.headers.get(UPSTREAM_KEY_HEADER, "")]
        self._received = bytearray()

    def receive(self, status: int, chunk: bytes) -> None:
        self._received += chunk
        if len(self._received) > _MAX_REPLY_MIB * 2**20:
            raise self._bad_response(status, f"is larger than {_MAX_REPLY_MIB} MiB")

    def finish(self, status: int) -> T:
        # Node's `fetch` reports this status as a failed connection, so both SDKs do.
        if status == 407:
            raise self.connection_failed("a proxy wants credentials")
        if not 200 <= status <= 299:
            raise self._http_error(status)
        try:
            reply = _json.decode(bytes(self._received))
        except ValueError:
            raise self._bad_response(status, "is not strict JSON") from None
        try:
            return self._parse(reply)
        except ShapeError as error:
            raise self._bad_response(status, str(error)) from None

    def connection_failed(self, reason: str) -> ConnectionFailedError:
        message = f"{self.method} {self._path}: the connection failed ({self._redact(reason)})."
        return ConnectionFailedError(message, path=self._path)

    def timed_out(self) -> TimedOutError:
        message = f"{self.method} {self._path}: no complete reply within {self.timeout_ms} ms."
        return TimedOutError(message, path=self._path, timeout_ms=self.timeout_ms)

    def _http_error(self, status: int) -> HTTPError:
        hint = " Redirects are not followed: check the base URL." if 300 <= status <= 399 else ""
        message = f"{self.method} {self._path}: the gateway answered {status}.{hint}"
        body = self._redact(self._received.decode(errors="replace"))
        return HTTPError(message, path=self._path, status=status, body=body)

    def _bad_response(self, status: int, fault: str) -> BadResponseError:
        message = f"{self.method} {self._path}: the reply {fault}."
        return BadResponseError(message, path=self._path, status=status)

    def _redact(self, text: str) -> str:
        spellings = [spelling for key in self._keys if key for spelling in (key, json.dumps(key)[1:-1])]
        # Longest first, in case one key contains the other.
        for spelling in sorted(dict.fromkeys(spellings), key=len, reverse=True):
            text = text.replace(spelling, "[redacted]")
        return text


def _headers(config: Config, call: Call[T]) -> dict[str, str]:
    credentials = (
        {"x-cave-api-key": config.api_key}
        if call.auth == "api-key"
        else {
            "authorization": f"Bearer {config.api_key}",
            "x-cave-trace-id": config.trace_id,
            "x-cave-parent-span-id": config.span_id,
        }
    )
    headers = {
        "content-type": "application/json",
        "x-cave-agent": config.agent,
        "x-cave-workflow": config.workflow,
        "x-cave-retention": config.retention,
        "x-cave-user-hash": config.user,
        **credentials,
        **call.headers,
    }
    # HTTP has no way to carry spaces around a value: `fetch` drops them and httpx refuses them.
    return {name: check.trim(value) for name, value in headers.items() if value is not None}
