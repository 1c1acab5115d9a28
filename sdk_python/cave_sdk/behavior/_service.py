"""The engine's only contact with the service: HTTP, deadlines and the reset hook or command.

Requests go to an httpx transport rather than an `httpx.Client`, which would use proxies, keep cookies and
log each URL.
"""

import contextlib
import contextvars
import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import httpx

from ._deadline import Deadline
from ._errors import Incomplete
from ._operation import Request
from ._verdicts import Reply

T = TypeVar("T")
ResetHook = Callable[[float], bool]
"""Takes its deadline, as a `time.monotonic()` value, and returns `True` once the service is reset."""

_MAX_RESPONSE_BYTES = 1024 * 1024
_HEADERS = {
    "accept": "application/json, */*;q=0.5",
    "accept-encoding": "identity",
    "user-agent": "cave-behavior",
}

# httpcore's debug log quotes reply headers and malformed replies.
_is_private = contextvars.ContextVar("is_private", default=False)
for _name in ("httpcore.connection", "httpcore.http11"):
    logging.getLogger(_name).addFilter(lambda _record: not _is_private.get())


class Service:
    """httpx times each read, not the call, and nothing interrupts a name look-up or a hook.

    So all of a run's work is done on one thread, which the caller can leave behind.
    """

    def __init__(self, base: str, timeout_ms: int, deadline: Deadline) -> None:
        self._base = base
        self._timeout = timeout_ms / 1000
        self._end = deadline.end
        # Plain HTTP has no use for the certificates, which are slow to load.
        self._http = httpx.HTTPTransport(verify=base.startswith("https:"))
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._closed = False
        self._command: subprocess.Popen[bytes] | None = None
        self._command_lock = threading.Lock()
        self._wants_command = False
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=[self._work], name="cave-behavior", daemon=True).start()

    def send(self, request: Request) -> Reply:
        if request.delay_ms:
            time.sleep(max(0, min(request.delay_ms / 1000, self._end - time.monotonic())))
        return self._in_time(lambda deadline: self._exchange(request, deadline), "timeout", "network_error")

    def call(self, hook: ResetHook) -> None:
        if self._in_time(hook, "reset_timeout", "reset_failed") is not True:
            raise Incomplete("reset_failed", "The reset hook did not return true.")

    def run_command(self, command: str) -> None:
        """Its output is dropped, since it may hold data. If it overruns, all that it started is ended."""
        self._wants_command = True
        try:
            code = self._in_time(
                lambda _deadline: self._start(command).wait(), "reset_timeout", "reset_failed"
            )
        finally:
            self._end_command()
        if code != 0:
            ending = "was ended by a signal" if code < 0 else f"exited with {code}"
            raise Incomplete("reset_failed", f"The reset command {ending}.")

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        self._http.close()

    def _start(self, command: str) -> "subprocess.Popen[bytes]":
        """The lock keeps an interrupt from coming between the start of a command and its record."""
        quiet = subprocess.DEVNULL
        with self._command_lock:
            if not self._wants_command:
                raise TimeoutError
            self._command = subprocess.Popen(
                command, shell=True, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
            return self._command

    def _end_command(self) -> None:
        with self._command_lock, contextlib.suppress(ProcessLookupError):
            self._wants_command = False
            if self._command is not None and self._command.returncode is None:
                os.killpg(self._command.pid, signal.SIGKILL)
                self._command.wait()

    def _work(self) -> None:
        while job := self._jobs.get():
            job()

    def _in_time(self, task: Callable[[float], T], late: str, broken: str) -> T:
        now = time.monotonic()
        if now >= self._end:
            raise Incomplete("total_timeout")
        deadline = min(now + self._timeout, self._end)
        done: SimpleQueue[Any] = SimpleQueue()

        def job() -> None:
            try:
                done.put(task(deadline))
            except Incomplete as error:
                done.put(error)
            except BaseException:
                # The cause is dropped: it may quote the peer, who may have echoed a secret.
                done.put(Incomplete(broken))

        self._jobs.put(job)
        with contextlib.suppress(Empty):
            result: T = done.get(timeout=deadline - now)
            if time.monotonic() < deadline:
                if isinstance(result, Incomplete):
                    raise result
                return result
        raise Incomplete("total_timeout" if deadline == self._end else late)

    def _exchange(self, request: Request, deadline: float) -> Reply:
        def refuse_late_send(event: str, _info: object) -> None:
            if event.endswith("send_request_headers.started") and self._is_over(deadline):
                raise TimeoutError

        headers = _HEADERS | {name.lower(): value for name, value in request.headers.items()}
        outgoing = httpx.Request(
            request.method,
            self._base + request.target,
            headers=headers,
            content=request.body,
            extensions={
                "timeout": httpx.Timeout(self._timeout).as_dict(),
                "trace": refuse_late_send,
            },
        )
        private = _is_private.set(True)
        try:
            with contextlib.closing(self._http.handle_request(outgoing)) as response:
                return self._read(response, deadline)
        finally:
            _is_private.reset(private)

    def _read(self, response: httpx.Response, deadline: float) -> Reply:
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > _MAX_RESPONSE_BYTES:
                raise Incomplete("response_too_large")
            if self._is_over(deadline):
                raise TimeoutError
        if body and response.headers.get("content-encoding", "").lower() not in ("", "identity"):
            raise Incomplete("response_encoded")
        headers: dict[str, list[str]] = {}
        for name, value in response.headers.raw:
            headers.setdefault(name.decode("latin-1").lower(), []).append(value.decode("latin-1"))
        return Reply(response.status_code, headers, bytes(body))

    def _is_over(self, deadline: float) -> bool:
        return self._closed or time.monotonic() >= deadline
