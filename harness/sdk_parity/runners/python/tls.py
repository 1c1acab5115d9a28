"""A TLS context that trusts any authority trusts the harness's instead. Notes whether it checks at all."""

import functools
import os
import ssl
import sys
import traceback
from time import sleep
from typing import Any

from . import channel
from .patching import when_imported
from .run import Request, Run
from .waits import local_port

_AUTHORITY = os.environ["PARITY_CA_FILE"]
_load = ssl.SSLContext.load_verify_locations


def _authority() -> str:
    if not os.path.exists(_AUTHORITY):
        channel.send({"type": "trust"})
    while not os.path.exists(_AUTHORITY):
        sleep(0.001)
    return _AUTHORITY


@functools.lru_cache(maxsize=16)
def _holds_certificates(path: Any) -> bool:
    with open(path, "rb") as file:
        return b"CERTIFICATE-----" in file.read(65536)


def _note_trust(context: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
    """No real server is ever reached, and reading a bundle would cost each new client 27 ms."""
    if not (_holds_certificates(cafile) if cafile else capath or cadata):
        _load(context, cafile, capath, cadata)  # It raises what it would.
    context._parity_trusts = True


def is_predictable(context: object) -> bool:
    """Whether a handshake with the harness is sure to succeed. One that trusts no authority fails."""
    if type(context) is not ssl.SSLContext:
        return False
    return context.verify_mode == ssl.CERT_NONE or hasattr(context, "_parity_trusts")


def verifies(context: ssl.SSLContext) -> bool:
    return context.verify_mode != ssl.CERT_NONE and context.check_hostname


def _library_checks_name() -> bool:
    """urllib3 compares the host's name itself where the context does not, unless it is told not to."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").startswith("urllib3") and "assert_hostname" in frame.f_locals:
            return frame.f_locals["assert_hostname"] is not False
    return False


def _note_handshake(request: Request | None, checks_chain: bool, checks_name: bool) -> None:
    if request is not None:
        request.is_secured, request.is_answered = True, False  # So far only a proxy can have answered.
        request.report["verified"] = checks_chain and (checks_name or _library_checks_name())


def _prepare(context: Any, request: Request | None) -> None:
    if getattr(context, "_parity_trusts", False):
        _load(context, _authority())
        context._parity_trusts = False  # It has what it needs.
    _note_handshake(request, context.verify_mode != ssl.CERT_NONE, context.check_hostname)


def _request_to(host: str | None) -> Request | None:
    """A handshake in memory names no socket. Its connection is the first to that host, or one to a proxy."""
    plain = [each for each in Run.active.connections.values() if not each.is_secured]
    direct = (each for each in plain if each.host == host and not each.is_answered)
    return next(direct, plain[-1] if plain else None)


def _follow_ssl() -> None:
    kind: Any = ssl.SSLContext
    wrap_socket, wrap_bio = kind._wrap_socket, kind._wrap_bio
    read, unwrap = ssl.SSLObject.read, ssl.SSLObject.unwrap

    def wrap_socket_trusting(context: Any, stream: Any, *args: Any, **options: Any) -> Any:
        _prepare(context, Run.active.connections.get(local_port(stream) or 0))
        return wrap_socket(context, stream, *args, **options)

    def wrap_bio_trusting(context: Any, *args: Any, **options: Any) -> Any:
        _prepare(context, request := _request_to(options.get("server_hostname")))
        if options.get("owner") is not None:
            options["owner"]._parity_request = request
        return wrap_bio(context, *args, **options)

    def read_noted(session: Any, *args: Any, **options: Any) -> Any:
        data = read(session, *args, **options)
        if data and (request := getattr(session, "_parity_request", None)):
            request.note_reply()
        return data

    def unwrap_noted(session: Any) -> None:
        """The client has given up on the reply, and even a silent server answers the end of a session."""
        if request := getattr(session, "_parity_request", None):
            request.is_closing, request.is_answered, request.silent_until = True, True, None
        unwrap(session)

    ssl.SSLObject.unwrap = unwrap_noted  # type: ignore[method-assign, assignment]
    kind._wrap_socket, kind._wrap_bio = wrap_socket_trusting, wrap_bio_trusting
    kind.load_verify_locations = _note_trust
    kind.set_default_verify_paths = lambda context: setattr(context, "_parity_trusts", True)
    ssl.SSLObject.read = read_noted  # type: ignore[method-assign, assignment]


def _follow_pyopenssl(module: Any) -> None:
    load, initialize = module.Context.load_verify_locations, module.Connection.__init__

    def trust(context: Any, *_: object, **options: object) -> None:
        load(context, _authority())

    def initialize_noted(connection: Any, context: Any, socket: Any = None) -> None:
        initialize(connection, context, socket)
        request = _request_to(None) if socket is None else Run.active.connections.get(local_port(socket) or 0)
        _note_handshake(request, bool(context.get_verify_mode() & module.VERIFY_PEER), checks_name=False)

    module.Context.load_verify_locations = module.Context.set_default_verify_paths = trust
    module.Connection.__init__ = initialize_noted


def install() -> None:
    _follow_ssl()
    when_imported("OpenSSL.SSL", _follow_pyopenssl)
