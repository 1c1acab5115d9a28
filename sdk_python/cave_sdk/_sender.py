"""Runs calls for one client or trace."""

import logging
from dataclasses import dataclass
from typing import TypeVar

from . import _arguments as check
from ._call import Call, Settled
from ._config import Config
from ._errors import GatewayError
from ._exchange import Exchange
from ._transport import AsyncTransport, Transport

T = TypeVar("T")

_logger = logging.getLogger("cave_sdk")


@dataclass(frozen=True)
class Sender:
    config: Config
    transport: Transport

    def send(self, call: Call[T] | Settled[T], timeout_ms: int | None) -> T:
        timeout_ms = check.timeout(timeout_ms)
        if isinstance(call, Settled):
            return call.result
        exchange = Exchange(self.config, call, timeout_ms)
        try:
            return exchange.finish(self.transport.perform(exchange))
        except GatewayError as error:
            return _fall_back(call, error)


@dataclass(frozen=True)
class AsyncSender:
    config: Config
    transport: AsyncTransport

    async def send(self, call: Call[T] | Settled[T], timeout_ms: int | None) -> T:
        timeout_ms = check.timeout(timeout_ms)
        if isinstance(call, Settled):
            return call.result
        exchange = Exchange(self.config, call, timeout_ms)
        try:
            return exchange.finish(await self.transport.perform(exchange))
        except GatewayError as error:
            return _fall_back(call, error)


def _fall_back(call: Call[T], error: GatewayError) -> T:
    if call.fallback is None:
        raise error
    _logger.debug("Carrying on after %s", error)
    return call.fallback()
