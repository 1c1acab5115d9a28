"""One runner process, and the talk with it. A crash or a hang costs the running case, and no other."""

import os
import selectors
import socket
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..model import limits
from ..model.errors import RunnerError
from ..model.observation import Observation, Problem
from . import protocol
from .authority import Authority
from .channel import Channel, Listener
from .exchange import Caller, Exchange
from .job import Job, Queue
from .launch import command_line, environment
from .messages import Connected, Message, Observed
from .process import Process
from .switchboard import Switchboard

_LOADING = 0
"""The id of the requests that come before the first case."""
_FLOOD = Problem(
    "limit", f"printed more than the limit of {limits.OUTPUT_BYTES // limits.MIB} MiB in one case"
)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, MemoryError)


class Site(NamedTuple):
    """What the runners of one lane share."""

    selector: selectors.BaseSelector
    authority: Authority
    scratch: Path
    timeout: float
    debug: bool


class Runner:
    def __init__(self, queue: Queue, site: Site, env: Mapping[str, str]) -> None:
        """It takes only the cases whose `env` is this one, since an SDK may read it while it loads."""
        self.env = env
        self.sent: deque[Job] = deque()
        self.ready = False
        self.leaving = False
        self.over = False
        self.used = False
        self.unconnected = 0
        """How many cases in a row have not needed the server."""
        self._queue, self._sdk, self._site = queue, queue.sdk, site
        self._channel: Channel | None = None
        self._features: frozenset[str] | None = None
        self._loading, self._outside = Exchange(None), Exchange(None)
        self._held: Observation | None = None
        """An isolated case's answer, while the runner exits: what it sends then is part of that case."""
        self._token = os.urandom(16).hex()
        self._since, self._printed = time.monotonic(), 0
        command = command_line(self._sdk, debug=site.debug)
        self._listener = Listener(site.selector, self._connected)
        self._switchboard = Switchboard(site.selector, site.authority, self._running_exchange)
        try:
            self.process = self._start(command)
        except BaseException:
            self._close_ports()
            raise

    def _start(self, command: list[str]) -> Process:
        sdk, site = self._sdk, self._site
        if not sdk.language.built_in:
            site.authority.publish()
        parity = {
            "PARITY_CHANNEL_PORT": str(self._listener.port),
            "PARITY_REDIRECT_PORT": str(self._switchboard.redirect.port),
            "PARITY_PROXY_PORT": str(self._switchboard.proxy.port),
            "PARITY_CA_FILE": str(site.authority.path),
            "PARITY_TOKEN": self._token,
        }
        variables = environment(sdk, site.scratch, self.env, parity)
        log = site.scratch / f"output-{self._listener.port}"
        return Process(command, sdk.folder, variables, log, attached=site.debug)

    @property
    def has_room(self) -> bool:
        if not self.ready or self._channel is None or self._channel.backlog > limits.MIB:
            return False
        if not self.sent:
            return True
        return self._has("pipelining") and not self._queue.isolate and not self.sent[-1].order.stalls

    def send(self, job: Job) -> None:
        assert self._channel is not None
        if not self.sent:
            self._since = time.monotonic()
        self.used = True
        self.sent.append(job)
        self._channel.put(job.message())

    def flush(self) -> bool:
        """True if bytes are left over."""
        return self._channel is not None and self._channel.flush()

    def dismiss(self) -> None:
        """Has it run the SDK's exit handlers, and then end."""
        if self._channel is None or not self.used:
            self.over = True
        elif not self.leaving:
            self.leaving, self._since = True, time.monotonic()
            self._channel.put(b'{"type":"exit"}\n')

    def watch(self) -> None:
        """Gives it up if it has died, overrun its time or passed a limit."""
        # Taken before reading, so that whatever the runner said up to this moment is counted for it.
        ended, size, now = self.process.ended(), self.process.output_size(), time.monotonic()
        self._receive()
        self._refuse_requests_while_loading()
        exchange = self.sent[0].exchange if self.sent else None
        allowed = self._site.timeout if self.ready else limits.START_SECONDS
        is_due = self.sent or self.leaving or not self.ready
        if ended:
            self._lost()
        elif exchange and exchange.problem and exchange.problem.kind != "garbled":
            self._abandon(exchange.problem)
        elif size - self._printed > limits.OUTPUT_BYTES:
            self._abandon(_FLOOD)
        elif is_due and now - self._since > allowed and not self._site.debug:
            self._abandon(Problem("hang", f"timed out: no answer within {allowed:g} s"))
        elif self.leaving and self._outside.requests:
            self.over = True

    def retire(self) -> None:
        """Ends it, and gives its unanswered cases back to the queue."""
        self._switchboard.redirect.drain()
        self._switchboard.proxy.drain()
        self.close()
        while self.sent:
            self.sent.pop().put_back()
        self._loading.wait_until_settled()
        self._outside.wait_until_settled()
        self._refuse_requests_while_loading()
        self._queue.sent_at_exit |= bool(self._outside.requests)

    def close(self) -> None:
        self.over = True
        self.process.kill()
        self.process.discard_output()
        for exchange in (self._loading, self._outside, *(job.exchange for job in self.sent)):
            if exchange is not None:
                exchange.close()
        self._close_ports()

    def _close_ports(self) -> None:
        if self._channel is not None:
            self._channel.close()
        self._listener.close()
        self._switchboard.close()

    def _has(self, feature: str) -> bool:
        return feature in (self._features or ())

    def _refuse_requests_while_loading(self) -> None:
        for _, request in self._loading.requests:
            raise RunnerError(
                f"the SDK {self._sdk.name} sent a request while it was loading, outside any case: "
                f"{request.method} {request.origin}{request.target.partition('?')[0]}. "
                "Turn that off in its adapter, or with `env` in parity.toml."
            )

    def _lost(self) -> None:
        if not self.over:
            self._abandon(Problem("crash", f"crashed: the runner {self.process.ending()}"))

    def _abandon(self, problem: Problem) -> None:
        if self.over:
            return
        self.over = True
        self.process.kill()
        output = self.process.output(self._printed, self.process.output_size())
        if not self.ready:
            self._refuse_requests_while_loading()
            said = f"{problem.message}{self._stage}\n{output}".rstrip()
            raise RunnerError(f"{self._title} did not start: {said}")
        if self.sent:
            self.sent.popleft().answer(self._held or Observation([], problem=problem, output=output))

    @property
    def _stage(self) -> str:
        if self._sdk.language.built_in:
            return ""
        if self._channel is None:
            return "\nIt never connected to PARITY_CHANNEL_PORT."
        return f'\nIts "{"hello" if self._features is None else "ready"}" message was due.'

    @property
    def _title(self) -> str:
        return f"the SDK {self._sdk.name}" + (f" ({self._sdk.adapter.name})" if self._sdk.adapter else "")

    def _connected(self, connection: socket.socket, port: int) -> None:
        if self._channel is None:
            self._channel = Channel(self._site.selector, connection, self._receive)
        else:
            connection.close()

    def _running_exchange(self) -> Exchange:
        self._receive()
        if self.sent:
            return self._exchange(self.sent[0].number, 0)
        return self._outside if self.used else self._loading

    def _exchange(self, number: int, mocked: int) -> Exchange:
        self.unconnected = 0
        if self.sent and (self.sent[0].number == number or self._held):
            return self.sent[0].open_exchange(mocked)
        return self._loading if number == _LOADING else self._outside

    def _receive(self) -> None:
        channel = self._channel
        if channel is None or self.over:
            return
        for line in channel.lines():
            try:
                self._handle(protocol.parse(line), line)
            except _MALFORMED as error:
                said = line[:200].decode(errors="replace")
                self._abandon(Problem("crash", f"the runner broke the protocol ({error}): {said}"))
            if self.over:
                return
        if channel.overlong:
            limit = limits.MESSAGE_BYTES // limits.MIB
            self._abandon(Problem("limit", f"the runner sent a message larger than the limit of {limit} MiB"))
        elif channel.ended:
            self._lost()

    def _handle(self, message: Message, line: bytearray) -> None:
        if self._features is None:
            self._greet(message)
            return
        if not self._sdk.language.built_in:
            protocol.check(message)
        if message["type"] == "observed":
            self._observed(message, line)
        elif message["type"] == "connection":
            self._announced(message)
        elif message["type"] == "read" or message["type"] == "elapsed":
            if self.sent and (exchange := self.sent[0].exchange):
                exchange.note(message)
        elif message["type"] == "trust":
            self._site.authority.publish()
        elif message["type"] == "ready" and not self.ready:
            self._queue.handlers, self.ready = frozenset(message.get("handlers", ())), True
            self._printed = message["printed"] if "printed" in message else self.process.output_size()
        elif message["type"] == "exited" and self.leaving:
            self._abandon(Problem("crash", "the runner exited"))
        elif message["type"] == "failed":
            self._refuse_requests_while_loading()
            raise RunnerError(f"{self._title} does not load: {message['message']}".rstrip())
        else:
            raise ValueError("a message of this type was not due")

    def _greet(self, message: Message) -> None:
        # The version comes before the schema, which another version's hello need not fit.
        version = message.get("protocol")
        if type(version) is int and version != protocol.VERSION:
            step = protocol.UPGRADE if version < protocol.VERSION else "Upgrade sdk-parity."
            raise RunnerError(
                f"{self._title} speaks runner protocol {version}, not {protocol.VERSION}. {step}"
            )
        if not self._sdk.language.built_in:
            protocol.check(message)
        if message["type"] != "hello" or message["token"] != self._token:
            raise ValueError('the first message must be "hello", with PARITY_TOKEN')
        self._features = frozenset(message.get("features", ()))

    def _announced(self, message: Connected) -> None:
        caller = Caller(
            port=message["port"],
            host=message["host"],
            to_port=message.get("to_port", 0),
            library=message.get("library", "other"),
            at_ms=message.get("at_ms"),
            read_bytes=0 if message.get("paced") else None,
            channel=self._channel if self._has("silence") else None,
        )
        self._switchboard.announce(caller, self._exchange(message["id"], message.get("mocked", 0)))

    def _observed(self, message: Observed, line: bytearray) -> None:
        if not self.sent or self._held:
            raise ValueError("it answered a case that was not running")
        job = self.sent[0]
        if message["id"] != job.number:
            raise ValueError(f"it answered id {message['id']} while id {job.number} was running")
        self._refuse_requests_while_loading()
        end = message["printed"] if "printed" in message else self.process.output_size()
        seen = job.read(message, self.process.output(self._printed, end), plain=protocol.is_plain(line))
        if seen is not None and end - self._printed > limits.OUTPUT_BYTES:
            seen = seen._replace(problem=_FLOOD)
        self._since, self._printed = time.monotonic(), end
        self.unconnected += 1
        self.over = message.get("spent", False)
        if seen is None:
            # What a request left in the SDK, such as a token, would spare the second try that request.
            self.over |= bool(self._queue.isolate or job.exchange or message.get("requests"))
            self.sent.popleft().put_back()
        elif self._queue.isolate and not self.over:
            self._held = seen
            self.dismiss()
        else:
            self.sent.popleft().answer(seen)
