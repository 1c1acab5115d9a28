"""One case on its way through one SDK."""

import time

from ..model.case import Case
from ..model.observation import Observation
from .exchange import Exchange
from .protocol import run_message

_SETTLE_SECONDS = 1.0


class Order:
    """What every SDK is asked to do. Those that take it in the same words share one message."""

    __slots__ = ("_messages", "case", "number")

    def __init__(self, number: int, case: Case) -> None:
        self.number = number
        self.case = case
        self._messages: dict[tuple[bool, bool], bytes] = {}

    def message(self, *, camel_input: bool, mocked: bool) -> bytes:
        words = camel_input and bool(self.case.input), mocked
        if words not in self._messages:
            self._messages[words] = run_message(
                self.number, self.case, camel_input=camel_input, mocked=mocked
            )
        return self._messages[words]


class Job:
    __slots__ = ("_answered_at", "_reported", "case", "exchange", "intruders", "number", "order")

    def __init__(self, order: Order) -> None:
        self.order = order
        self.number = order.number
        self.case = order.case
        self.exchange: Exchange | None = None
        """Made by the first connection: most cases never leave the mock."""
        self.intruders: frozenset[int] = frozenset()
        """The earlier cases whose pending work connected while this one ran."""
        self._reported: Observation | None = None
        self._answered_at = 0.0

    def open_exchange(self, mocked: int = 0) -> Exchange:
        if self.exchange is None:
            self.exchange = Exchange(self.case, mocked)
        return self.exchange

    def answer(self, reported: Observation) -> None:
        self._reported = reported
        self._answered_at = time.monotonic()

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

    def close(self) -> None:
        if self.exchange is not None:
            self.exchange.close()

    def observation(self) -> Observation:
        assert self._reported is not None
        if self.exchange is None:
            return self._reported
        self.exchange.close()
        return self._reported._replace(
            requests=self._reported.requests + self.exchange.requests,
            problem=self.exchange.problem or self._reported.problem,
            served=self.exchange.served,
        )
