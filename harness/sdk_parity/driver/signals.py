"""Keeps a signal from landing between two steps that must both happen."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Delivers such a signal after the block. A signal mask would not do: children inherit it."""
    came: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {number: each for number in ENDING if is_main and callable(each := signal.getsignal(number))}
    try:
        for number in handlers:
            signal.signal(number, lambda number, _: came.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if came:
            signal.raise_signal(came[0])
