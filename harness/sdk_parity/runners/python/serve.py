"""The runner's loop: one message in, one observation out."""

import contextlib
import gc
import os
import sys
import traceback
from typing import Any

from . import clock, loops, pending, sockets, threads, tls
from .adapter import Adapter, load_adapter
from .call import Call
from .channel import Channel
from .run import OWNER, Failure, Run

PROTOCOL = 1


def serve(path: str) -> None:
    gc.disable()  # Importing makes little garbage, and looking for it is a tenth of the start.
    channel = Channel()
    token = os.environ.pop("PARITY_TOKEN")
    channel.send({"type": "hello", "protocol": PROTOCOL, "token": token, "features": ["pipelining"]})
    sockets.install(channel)
    tls.install(channel)
    threads.install()
    clock.install()
    loops.install()
    # httpx would load its command line, with click, rich and pygments, wherever those are installed.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        adapter = load_adapter(path)
    except (Exception, Failure) as error:
        channel.send({"type": "failed", "message": _load_error(error)})
        return
    Run.active.over = True
    mocking = os.environ.get("PARITY_TRANSPORT") == "mock" and not _mock_httpx()
    gc.freeze()
    gc.set_threshold(10_000)  # Each case leaves a whole client behind, and those are best swept in bulk.
    gc.enable()
    channel.send({"type": "ready", "handlers": list(adapter.handlers), "printed": _printed()})
    for message in channel:
        seen = _observe(adapter, message)
        if threads.are_crowded():
            channel.send(seen | {"spent": True})
            for _ in channel:
                pass  # The harness gives these to the next runner.
            break
        channel.send(seen)
        mocking = mocking and not _mock_httpx()
    os._exit(0)  # The SDK's threads must not outlive the harness.


def _mock_httpx() -> bool:
    """Mocks httpx once the SDK has imported it. Until then, and where respx is absent, the socket serves."""
    if "httpx" not in sys.modules:
        return False
    with contextlib.suppress(ImportError):
        from . import httpx_mock

        httpx_mock.install()
    return True


def _observe(adapter: Adapter, message: dict[str, Any]) -> dict[str, Any]:
    run = Run.active = Run(message["id"], message.get("mock", []))
    run.paced = message.get("paced", False)
    run.skipped = message.get("clock_ms", 0) / 1000
    OWNER.set(run)
    outcome = _call(adapter, message).outcome()
    left = pending.drain(run, Call.loop)
    seen = {"type": "observed", "id": run.number, "mocked": run.mocked, "waits_ms": run.waits_ms()}
    if left is not None:
        seen["pending_ms"] = left * 1000
    return seen | outcome | {"printed": _printed()}


def _call(adapter: Adapter, message: dict[str, Any]) -> Call:
    if not message.get("surface"):
        return Call(adapter, message)
    from .surface import TrackedCall

    return TrackedCall(adapter, message)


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
