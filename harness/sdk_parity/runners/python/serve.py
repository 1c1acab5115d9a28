"""The runner's loop: one message in, one observation out."""

import contextlib
import gc
import os
import sys
import traceback
import types
import warnings
from collections.abc import Iterator
from typing import NoReturn

from . import channel, clock, exits, loops, pending, randomness, sockets, tls, turns, waits
from .adapter import Adapter, load_adapter
from .call import Calls
from .dump import NESTING
from .run import Failure, Message, Run

PROTOCOL = 2
_FRAMES_PER_LEVEL = 12
_HANG = {"kind": "hang", "message": "waits for ever on a reply that never comes"}


def serve(path: str) -> None:
    channel.connect()
    token, features = os.environ.pop("PARITY_TOKEN"), ["pipelining", "silence"]
    channel.send({"type": "hello", "protocol": PROTOCOL, "token": token, "features": features})
    now_ms = int(os.environ["PARITY_NOW_MS"])
    Run.active = Run({"id": 0, "now_ms": now_ms})
    for part in (waits, clock, randomness, sockets, tls, loops, exits):
        part.install()
    gc.callbacks.append(lambda phase, _: setattr(Run, "is_collecting", phase == "start"))
    warnings._warn_unawaited_coroutine = _note_dropped  # type: ignore[attr-defined]
    sys.setrecursionlimit(max(sys.getrecursionlimit(), NESTING * _FRAMES_PER_LEVEL))
    # httpx would load its command line, with click, rich and pygments, wherever those are installed.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        adapter = load_adapter(path)
    except (Exception, Failure) as error:
        channel.send({"type": "failed", "message": _load_error(error)})
        os._exit(0)
    turns.give_way()
    turns.keep_turn(for_good=True)
    mocking = os.environ.get("PARITY_TRANSPORT") == "mock" and not _mock_httpx()
    gc.freeze()
    gc.set_threshold(10_000)  # Each case leaves a whole client behind, and those are best swept in bulk.
    gc.enable()
    channel.send({"type": "ready", "handlers": list(adapter.handlers), "printed": _printed()})
    for message in channel.orders():
        turns.keep_turn(for_good=False)
        if message["type"] == "exit":
            _exit(now_ms)
        _observe(adapter, message)
        mocking = mocking and not _mock_httpx()


def _note_dropped(coroutine: "types.CoroutineType[object, object, object]") -> None:
    """Stands in for Python's warning. What the collector finds may be an earlier case's, so that is left."""
    if not Run.is_collecting:
        Run.active.dropped.append(coroutine.__qualname__)


def _mock_httpx() -> bool:
    """Mocks httpx once the SDK has imported it. Until then, and where respx cannot, the socket serves."""
    if "httpx" not in sys.modules:
        return False
    if hasattr(sys.modules["httpx"], "HTTPTransport"):  # httpx 1 has none.
        with contextlib.suppress(ImportError):
            from . import httpx_mock

            httpx_mock.install()
    return True


def _observe(adapter: Adapter, message: Message) -> None:
    run = Run.active = Run(message)
    calls = _calls(adapter, message)
    run.hang = lambda: _answer(
        run, {"done_ms": run.elapsed_ms, **calls.seen, "problem": _HANG}, is_spent=True
    )
    with _environment(message["env"]) if "env" in message else contextlib.nullcontext():
        calls.perform()
        is_spent = pending.drain() or message.get("last", False)
        run.phase = "exit"
        subjects = exits.run_handlers(every=False)
        if has_finalizer := calls.finish():
            gc.collect()
        if subjects or has_finalizer:
            is_spent = pending.drain() or is_spent or exits.any_survives(subjects)
        if is_spent and exits.run_handlers(every=True):  # This process will not be asked to exit.
            pending.drain()
    _answer(run, calls.seen, is_spent=is_spent)


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    yield
    for name in variables:
        os.environ.pop(name, None)
    os.environ.update({name: before[name] for name in variables.keys() & before.keys()})


def _answer(run: Run, seen: Message, *, is_spent: bool) -> None:
    turns.keep_turn(for_good=True)
    seen |= {"type": "observed", "id": run.number, "printed": _printed()}
    seen["requests"] = [each.report for each in run.requests]
    if run.dropped:
        seen["dropped"] = run.dropped
    if run.draws:
        seen["drew"] = True
    if is_spent:
        _end(seen | {"spent": True})
    channel.send(seen)


def _exit(now_ms: int) -> NoReturn:
    run = Run.active = Run({"id": -1, "now_ms": now_ms})
    run.phase, run.hang = "exit", lambda: _end({"type": "exited"})
    exits.run_handlers(every=True)
    pending.drain()
    _end({"type": "exited"})


def _end(message: Message) -> NoReturn:
    turns.keep_turn(for_good=True)
    channel.send(message)
    for _ in channel.orders():
        pass  # The harness gives these to the next runner.
    os._exit(0)


def _calls(adapter: Adapter, message: Message) -> Calls:
    if not message.get("surface"):
        return Calls(adapter, message)
    from .surface import TrackedCalls

    return TrackedCalls(adapter, message)


def _printed() -> int:
    return os.fstat(2).st_size


def _load_error(error: BaseException) -> str:
    if isinstance(error, Failure):
        return error.message
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<frozen", os.path.dirname(__file__)))
    ]
    lines = ["".join(traceback.format_exception_only(error)).rstrip()]
    lines += [f"  at {frame.filename}:{frame.lineno}" for frame in reversed(frames[-5:])]
    if isinstance(error, ModuleNotFoundError):
        lines.append(f"Install it for {sys.executable}, or name the SDK's own Python with `interpreter`.")
    return "\n".join(lines)
