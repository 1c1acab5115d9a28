"""One case on its way through the SDKs."""

import heapq
import time
from collections import defaultdict, deque
from collections.abc import Sequence

from ..model.case import Case
from ..model.observation import Observation, Outcome, Problem, Request
from ..model.sdk import Sdk
from . import protocol
from .calls import Call, Chain, calls_of
from .exchange import Exchange
from .messages import Observed, RequestNote, Trouble
from .replies import stalls
from .spelling import Choices, NotFound, Search, Spellings

_SETTLE_SECONDS = 1.0


class Queue:
    """The cases that wait for one SDK, earliest first, and what its runners have shown of it."""

    def __init__(self, sdk: Sdk) -> None:
        self.sdk = sdk
        self.isolate = sdk.isolate
        self.spellings = Spellings(sdk.language)
        self.handlers: frozenset[str] = frozenset()
        self.sent_at_exit = False
        self.waiting: list[tuple[int, Job]] = []

    def put(self, job: "Job") -> None:
        heapq.heappush(self.waiting, (job.number, job))

    def take(self) -> "Job":
        return heapq.heappop(self.waiting)[1]

    def drop(self, numbers: set[int]) -> None:
        self.waiting = sorted(each for each in self.waiting if each[0] not in numbers)


class Order:
    """What every SDK is asked to do. Those that take it in the same words share them."""

    __slots__ = ("_words", "case", "number", "stalls")

    def __init__(self, number: int, case: Case) -> None:
        self.number = number
        self.case = case
        self.stalls = stalls(case)
        self._words: dict[tuple[bool, bool, bool], tuple[list[Call], str]] = {}

    def words_for(self, queue: Queue) -> tuple[list[Call], str]:
        """The calls, and the outline of their message."""
        case, sdk = self.case, queue.sdk
        key = handled, camel_input, mocked = case.call in queue.handlers, sdk.camel_input, sdk.mocked
        if key not in self._words:
            calls = calls_of(case, handled=handled, camel_input=camel_input)
            self._words[key] = calls, protocol.outline(self.number, case, calls, mocked=mocked)
        return self._words[key]


class Job:
    """One case in one SDK."""

    def __init__(self, order: Order, queue: Queue) -> None:
        self.order = order
        self.number = order.number
        self.case = order.case
        self.queue = queue
        self.exchange: Exchange | None = None
        """Made by the first connection: most cases never leave the mock."""
        self._calls: Sequence[Call] = ()
        self._choices: Sequence[Choices] = ()
        self._searches: dict[tuple[str, ...], Search] = {}
        self._notes: Sequence[RequestNote] = ()
        self._reported: Observation | None = None
        self._answered_at = 0.0

    def message(self) -> bytes:
        self._calls, outline = self.order.words_for(self.queue)
        self._choices = [self._spelt(call.names) if isinstance(call, Chain) else () for call in self._calls]
        return protocol.run_message(outline, self._choices, last=self.queue.isolate)

    def _spelt(self, names: tuple[str, ...]) -> Choices:
        search = self._searches.get(names)
        return search.choices if search else self.queue.spellings.choices(names)

    def open_exchange(self, mocked: int) -> Exchange:
        if self.exchange is None:
            self.exchange = Exchange(self.case, mocked)
        return self.exchange

    def put_back(self) -> None:
        if self.exchange is not None:
            self.exchange.close()
        self.exchange = None
        self.queue.put(self)

    def read(self, message: Observed, output: str, *, plain: bool) -> Observation | None:
        """What the runner's answer says. None if the case must run again, with a name spelt another way."""
        problem = None
        if "problem" in message:
            problem = self._problem(message["problem"])
            if problem is None:
                return None
        else:
            for search in self._searches.values():
                self.queue.spellings.remember(search)
        self._notes = message.get("requests", ())
        mocked = [note for note in self._notes if "mocked" in note]
        return Observation(
            requests=[
                protocol.mocked_request(note, self.case.reply_at(index)) for index, note in enumerate(mocked)
            ],
            outcomes=self._outcomes(message, plain=plain),
            problem=problem,
            done_ms=message.get("done_ms"),
            changed=message.get("changed"),
            client=message.get("client", ""),
            dropped=message.get("dropped", ()),
            drew=message.get("drew", False),
            output=output,
            surface=protocol.surface(message["surface"]) if "surface" in message else None,
        )

    def _problem(self, trouble: Trouble) -> Problem | None:
        index = trouble.get("call", 0)
        call = self._calls[index]
        if trouble["kind"] != "missing" or not trouble.get("members") or not isinstance(call, Chain):
            return Problem(trouble["kind"], trouble["message"])
        first = Search(call.names, self._choices[index], self.queue.spellings)
        try:
            self._searches.setdefault(call.names, first).advance(trouble["members"], trouble["message"])
        except NotFound as error:
            return Problem("missing", str(error))
        return None

    def _outcomes(self, message: Observed, *, plain: bool) -> list[Outcome]:
        endings, due = message.get("outcomes", ()), len(self._calls)
        cut_short = "problem" in message or self.case.surface or (endings and "error" in endings[-1])
        if len(endings) > due or (len(endings) < due and not cut_short):
            raise ValueError(f'"outcomes" must have one item for each call: {due}, not {len(endings)}')
        return [protocol.outcome(*each, plain=plain) for each in zip(endings, self._calls, strict=False)]

    def answer(self, reported: Observation) -> None:
        self._reported = reported
        self._answered_at = time.monotonic()
        if self.exchange is not None and self.exchange.settled:
            self.exchange.close()

    @property
    def answered(self) -> bool:
        return self._reported is not None

    @property
    def done(self) -> bool:
        """The runner has answered, and the server has read what the SDK sent without waiting for a reply."""
        if self._reported is None:
            return False
        return (
            self.exchange is None
            or self.exchange.settled
            or time.monotonic() - self._answered_at > _SETTLE_SECONDS
        )

    def observation(self) -> Observation:
        assert self._reported is not None
        if self.exchange is None:
            return self._reported
        self.exchange.close()
        return self._reported._replace(
            requests=self._reported.requests + self._served_requests(self.exchange),
            problem=self.exchange.problem or self._reported.problem,
            served=self.exchange.served,
        )

    def _served_requests(self, exchange: Exchange) -> list[Request]:
        """All that the server got, whether or not the runner knows of them."""
        notes: dict[int | None, deque[RequestNote]] = defaultdict(deque)
        for note in self._notes:
            if "mocked" not in note:
                notes[note.get("port")].append(note)
        return [
            protocol.noted(request, notes[port].popleft()) if notes[port] else request
            for port, request in exchange.requests
        ]
