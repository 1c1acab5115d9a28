"""Puts each connection of one runner through to the case that it belongs to."""

import _thread
import selectors
import socket
from collections.abc import Callable

from .authority import Authority
from .channel import Listener
from .exchange import Caller, Exchange


class Switchboard:
    """Has two ports.

    A runner that redirects a socket to the first says on its channel which case made it, and the two are
    matched by the socket's own port. A connection to the second, the proxy port, belongs to the running case.
    """

    def __init__(
        self, selector: selectors.BaseSelector, authority: Authority, running: Callable[[], Exchange]
    ) -> None:
        self._authority = authority
        self._running = running
        self._unclaimed: dict[int, socket.socket] = {}
        self._announced: dict[int, tuple[Caller, Exchange]] = {}
        self.redirect = Listener(selector, self._redirected)
        self.proxy = Listener(selector, self._proxied)

    def announce(self, caller: Caller, exchange: Exchange) -> None:
        assert caller.port is not None
        port = caller.port
        exchange.expect(caller)
        if port in self._unclaimed:
            self._serve(self._unclaimed.pop(port), caller, exchange)
        else:
            self._announced[port] = caller, exchange

    def _redirected(self, stream: socket.socket, port: int) -> None:
        if port in self._announced:
            self._serve(stream, *self._announced.pop(port))
        else:
            if port in self._unclaimed:
                self._unclaimed[port].close()
            self._unclaimed[port] = stream

    def _proxied(self, stream: socket.socket, port: int) -> None:
        caller, exchange = Caller(), self._running()
        exchange.expect(caller)
        self._serve(stream, caller, exchange)

    def _serve(self, stream: socket.socket, caller: Caller, exchange: Exchange) -> None:
        from .server import Connection

        # threading.Thread would wait here until the thread runs, and hold up every SDK for that long.
        _thread.start_new_thread(Connection(stream, caller, exchange, self._authority).serve, ())

    def close(self) -> None:
        self.redirect.close()
        self.proxy.close()
        for stream in self._unclaimed.values():
            stream.close()
