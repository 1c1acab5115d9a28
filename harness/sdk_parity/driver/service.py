"""Answers requests from a user's WSGI app, in place of written replies."""

import importlib.util
import io
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import unquote, urlsplit

from ..model import limits
from ..model.case import Reply, Service
from ..model.errors import RunnerError
from ..model.observation import Request

App = Callable[..., Any]


@cache
def _module(path: Path, _version: int) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_parity_service_{abs(hash(path))}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    # From its source: cached bytecode can outlast a quick edit.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def load_factory(service: Service) -> Callable[[], App]:
    try:
        factory = getattr(_module(service.path, service.path.stat().st_mtime_ns), service.factory, None)
    except Exception as error:
        raise RunnerError(f"{service.path.name} does not load: {type(error).__name__}: {error}") from None
    if not callable(factory):
        raise RunnerError(f'{service.path.name} has no function "{service.factory}" to make the service.')
    return factory  # type: ignore[no-any-return]


def _environ(request: Request) -> dict[str, Any]:
    origin = urlsplit(request.origin)
    path, _, query = request.target.partition("?")
    environ: dict[str, Any] = {}
    for name, value in request.headers:
        key = name.upper().replace("-", "_")
        key = key if key == "CONTENT_TYPE" else f"HTTP_{key}"
        environ[key] = f"{environ[key]},{value}" if key in environ else value
    for framing in ("HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING"):
        environ.pop(framing, None)
    return environ | {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "RAW_URI": request.target,
        "CONTENT_LENGTH": str(len(request.body)),
        "SERVER_NAME": origin.hostname,
        "SERVER_PORT": str(origin.port or (443 if origin.scheme == "https" else 80)),
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": "127.0.0.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": origin.scheme,
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": io.StringIO(),
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }


def call_app(app: App, request: Request) -> Reply:
    started: list[tuple[str, list[tuple[str, str]]]] = []
    pieces: list[bytes] = []

    def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        started.append((status, headers))
        return pieces.append

    body, size = app(_environ(request), start_response), 0
    try:
        for piece in body:
            pieces.append(piece)
            size += len(piece) + 64
            if size > limits.BODY_BYTES:
                raise ValueError(
                    f"its reply is larger than the limit of {limits.BODY_BYTES // limits.MIB} MiB"
                )
    finally:
        if hasattr(body, "close"):
            body.close()
    if not started:
        raise ValueError("it did not call start_response")
    status, headers = started[-1]
    if len(pieces) > 1 and not any(name.lower() == "content-length" for name, _ in headers):
        return Reply(int(status[:3]), tuple(headers), chunks=tuple(pieces))
    return Reply(int(status[:3]), tuple(headers), b"".join(pieces))
