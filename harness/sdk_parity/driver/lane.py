"""Keeps one SDK's runner alive and fed. A crash or a hang costs the case that was running, and no other."""

import os
import selectors
import socket
import time
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

from ..model import limits
from ..model.errors import RunnerError
from ..model.observation import Observation, Problem, Request
from ..model.sdk import Sdk
from . import protocol
from .authority import Authority
from .channel import Channel, Listener
from .exchange import Caller, Exchange
from .job import Job
from .launch import command_line, environment
from .process import Process
from .signals import uninterrupted
from .switchboard import Switchboard

_PLENTY = 32


class Options(NamedTuple):
    timeout: float = 10
    """Seconds for one case."""
    debug: bool = False
    """Runners share the terminal, and nothing times out."""


class Lane:
    def __init__(
        self,
        sdk: Sdk,
        options: Options,
        selector: selectors.BaseSelector,
        authority: Authority,
        scratch: Path,
    ) -> None:
        self.sdk = sdk
        self.handlers: frozenset[str] = frozenset()
        self.ready = False
        self.sent_late = False
        """A request has proved to be late, so the run is red and no other needs looking into."""
        self._options = options
        self._selector = selector
        self._authority = authority
        self._scratch = scratch
        self._listener = Listener(selector, self._connected)
        self._switchboard = Switchboard(selector, authority, self._running_exchange)
        self._process: Process | None = None
        self._channel: Channel | None = None
        self._token = ""
        self._greeted = False
        self._features: frozenset[str] = frozenset()
        self._waiting: deque[Job] = deque()
        self._sent: deque[Job] = deque()
        self._since = 0.0
        self._printed = 0
        self._last = 0
        self._last_connected = 0
        self._lingers_until = 0.0
        self._strays: dict[int, Exchange] = {}
        """Connections made outside their case, by its number. 0 is the loading of the adapter."""

    @uninterrupted()
    def start(self) -> None:
        self._token = os.urandom(16).hex()
        if self.sdk.runner == "command":
            self._authority.publish()
        parity = {
            "PARITY_CHANNEL_PORT": str(self._listener.port),
            "PARITY_REDIRECT_PORT": str(self._switchboard.redirect.port),
            "PARITY_PROXY_PORT": str(self._switchboard.proxy.port),
            "PARITY_CA_FILE": str(self._authority.path),
            "PARITY_TOKEN": self._token,
            "PARITY_TRANSPORT": "mock" if self.sdk.mocked else "socket",
        }
        self._process = Process(
            command_line(self.sdk, debug=self._options.debug),
            self.sdk.folder,
            environment(self.sdk, self._scratch, parity),
            self._scratch / "output",
            attached=self._options.debug,
        )
        self._since, self._printed = time.monotonic(), 0

    def submit(self, job: Job) -> None:
        self._waiting.append(job)

    def feed(self) -> bool:
        """Sends what the runner can take now. True if bytes are left over."""
        if self._process is None and self._waiting:
            self.start()
        if self._channel is None or not self.ready:
            return False
        while self._waiting and (not self._sent or "pipelining" in self._features):
            if len(self._channel.outbox) > limits.MIB:
                break
            job = self._waiting.popleft()
            if not self._sent:
                self._since = time.monotonic()
            self._sent.append(job)
            camel_input = self.sdk.camel_input and job.case.call not in self.handlers
            self._channel.outbox += job.order.message(camel_input=camel_input, mocked=self.sdk.mocked)
        if self._channel.outbox:
            self._channel.flush()
        return bool(self._channel.outbox)

    def watch(self) -> None:
        """Ends a runner that has died, overrun its time or passed a limit."""
        process = self._process
        if process is None:
            return
        # Taken before reading, so that whatever the runner said up to this moment is counted for it.
        ended, size, now = process.ended(), process.output_size(), time.monotonic()
        self._receive()
        if self._process is not process:
            return
        exchange = self._sent[0].exchange if self._sent else None
        allowed = self._options.timeout if self.ready else limits.START_SECONDS
        if ended:
            self._lost()
        elif exchange and exchange.problem and exchange.problem.kind != "garbled":
            self._abandon(exchange.problem)
        elif size - self._printed > limits.OUTPUT_BYTES:
            self._abandon(_FLOOD)
        elif (self._sent or not self.ready) and now - self._since > allowed and not self._options.debug:
            self._abandon(Problem("hang", f"timed out: no answer within {allowed:g} s"))

    def late_requests(self) -> list[tuple[int, Request]]:
        """Takes the requests that came after their case was over, with its number."""
        late = []
        for number, exchange in self._strays.items():
            late += [(number, request) for request in exchange.requests]
            exchange.requests = []
        return late

    @property
    def self_sufficient(self) -> bool:
        """It has nothing to do, or plenty, of a kind that has not needed the server of late."""
        idle = not self._sent and not self._waiting
        return idle or min(len(self._sent), self._last - self._last_connected) >= _PLENTY

    @property
    def lingering(self) -> bool:
        """Work that a case left pending may yet send a request, and its time is not up."""
        return self.ready and time.monotonic() < self._lingers_until

    @property
    def hearing_strays(self) -> bool:
        return not all(exchange.settled for exchange in self._strays.values())

    def doom(self) -> None:
        if self._process is not None:
            self._process.doom()

    def close(self) -> None:
        self._stop()
        for exchange in (*self._strays.values(), *(job.exchange for job in self._sent if job.exchange)):
            exchange.close()
        self._listener.close()
        self._switchboard.close()

    @uninterrupted()
    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
        if self._channel is not None:
            self._channel.close()
        self._process, self._channel, self._greeted, self.ready = None, None, False, False

    def _lost(self) -> None:
        if self._process is not None:
            self._abandon(Problem("crash", f"crashed: the runner {self._process.ending()}"))

    def _abandon(self, problem: Problem) -> None:
        assert self._process is not None
        process, started = self._process, self.ready
        stage = self._stage() if self.sdk.runner == "command" else ""
        self._stop()
        output = process.output(self._printed, process.output_size())
        if not started:
            raise RunnerError(f"{self._title} did not start: {problem.message}{stage}\n{output}".rstrip())
        if self._sent:
            job = self._sent.popleft()
            self._last = job.number
            job.answer(Observation([], problem=problem, output=output))
        self._take_back()

    def _take_back(self) -> None:
        self._waiting.extendleft(reversed(self._sent))
        for job in self._sent:
            job.exchange = None
        self._sent.clear()

    def _stage(self) -> str:
        if self._channel is None:
            return "\nIt never connected to PARITY_CHANNEL_PORT."
        return f'\nIts "{"ready" if self._greeted else "hello"}" message was due.'

    @property
    def _title(self) -> str:
        return f"the SDK {self.sdk.name}" + (f" ({self.sdk.adapter.name})" if self.sdk.adapter else "")

    def _connected(self, connection: socket.socket, port: int) -> None:
        if self._channel is None and self._process is not None:
            self._channel = Channel(self._selector, connection, self._receive)
        else:
            connection.close()

    def _running_exchange(self) -> Exchange:
        self._receive()
        return self._exchange(self._sent[0].number if self._sent else self._last, 0)

    def _exchange(self, number: int, mocked: int) -> Exchange:
        self._last_connected = max(number, self._last)
        if self._sent and self._sent[0].number == number:
            return self._sent[0].open_exchange(mocked)
        if self._sent and number:
            self._sent[0].intruders |= {number}
        if number not in self._strays:
            self._strays[number] = Exchange(None)
        return self._strays[number]

    def _receive(self) -> None:
        channel = self._channel
        if channel is None:
            return
        for line in channel.lines():
            try:
                self._handle(protocol.parse(line))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError, MemoryError) as error:
                said = line[:200].decode(errors="replace")
                self._abandon(Problem("crash", f"the runner broke the protocol ({error}): {said}"))
            if self._channel is not channel:
                return
        if channel.overlong:
            limit = limits.MESSAGE_BYTES // limits.MIB
            self._abandon(Problem("limit", f"the runner sent a message larger than the limit of {limit} MiB"))
        elif channel.ended:
            self._lost()

    def _handle(self, message: dict[str, Any]) -> None:
        if self.sdk.runner == "command":
            self._check_version(message)
            protocol.check(message)
        kind = message["type"]
        if not self._greeted:
            self._greet(message)
        elif kind == "observed":
            self._observed(message)
        elif kind == "connection":
            caller = Caller(message["host"], message["library"], message["skipped_ms"])
            caller.read_bytes = 0 if message.get("paced") else None
            self._switchboard.announce(
                message["port"], caller, self._exchange(message["id"], message["mocked"])
            )
        elif kind == "read":
            self._switchboard.note_read(message["port"], message["bytes"])
        elif kind == "trust":
            self._authority.publish()
        elif kind == "ready" and not self.ready:
            assert self._process is not None
            self.handlers, self.ready = frozenset(message.get("handlers", ())), True
            self._printed = message["printed"] if "printed" in message else self._process.output_size()
        elif kind == "failed":
            raise RunnerError(f"{self._title} does not load: {message['message']}".rstrip())
        else:
            raise ValueError("a message of this type was not due")

    def _check_version(self, message: dict[str, Any]) -> None:
        """Comes before the schema, which another version's hello need not fit."""
        version = message.get("protocol")
        if message.get("type") == "hello" and type(version) is int and version != protocol.VERSION:
            raise RunnerError(f"{self._title} speaks runner protocol {version}, not {protocol.VERSION}.")

    def _greet(self, message: dict[str, Any]) -> None:
        if message["type"] != "hello" or message["token"] != self._token:
            raise ValueError('the first message must be "hello", with PARITY_TOKEN')
        self._greeted, self._features = True, frozenset(message.get("features", ()))

    def _observed(self, message: dict[str, Any]) -> None:
        assert self._process is not None
        if not self._sent:
            raise ValueError("it answered a case that was not running")
        if message["id"] != self._sent[0].number:
            raise ValueError(f"it answered id {message['id']} while id {self._sent[0].number} was running")
        end = message["printed"] if "printed" in message else self._process.output_size()
        seen = protocol.observation(message, self._process.output(self._printed, end))
        if end - self._printed > limits.OUTPUT_BYTES:
            seen = seen._replace(problem=_FLOOD)
        job = self._sent.popleft()
        job.answer(seen)
        self._since, self._printed, self._last = time.monotonic(), end, job.number
        if "pending_ms" in message and message["pending_ms"] < limits.LINGER_SECONDS * 1000:
            self._lingers_until = self._since + limits.LINGER_SECONDS
        if message.get("spent"):
            self._stop()
            self._take_back()


_FLOOD = Problem(
    "limit", f"printed more than the limit of {limits.OUTPUT_BYTES // limits.MIB} MiB in one case"
)
