"""A caching proxy for Kinto, in which one kind of write leaves the cached copy of its object in place."""

import argparse
import contextlib
import re
import threading
from collections.abc import Iterator
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

DEFECTS = {"update": ("PUT", "PATCH"), "delete": ("DELETE",), "none": ()}
"""The methods after which the cache is stale."""
SCOPES = {"all": "buckets|collections|groups|records", "records": "records"}

Reply = tuple[int, list[tuple[str, str]], bytes]
_OWN_HEADERS = ("connection", "content-length", "date", "server", "transfer-encoding")


class Proxy(ThreadingHTTPServer):
    """It asks Kinto even when it has a copy, to count the replies that were stale."""

    def __init__(self, port: int, kinto_port: int, defect: str, scope: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.requests = 0
        self.stale_replies = 0
        self._kinto_port = kinto_port
        self._forgetful = DEFECTS[defect]
        self._cached = re.compile(rf"/v1(/[^/]+/[^/]+)*/({SCOPES[scope]})/[^/?]+")
        self._cache: dict[tuple[str, str], Reply] = {}
        self._lock = threading.Lock()

    def answer(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Reply:
        with self._lock:
            self.requests += 1
            reply = self._forward(method, target, headers, body)
            is_object = self._cached.fullmatch(target.partition("?")[0]) is not None
            if method == "GET" and is_object and not any(name.startswith("if-") for name in headers):
                return self._read((target, headers.get("authorization", "")), reply)
            if method not in ("GET", "HEAD") and not (is_object and method in self._forgetful):
                self._forget(target)
            return reply

    def _read(self, key: tuple[str, str], fresh: Reply) -> Reply:
        if fresh[0] == 200:
            self._cache.setdefault(key, fresh)
        reply = self._cache.get(key, fresh)
        self.stale_replies += reply[2] != fresh[2]
        return reply

    def _forget(self, target: str) -> None:
        """All at or below the path, or everything after a flush or a batch."""
        path = target.partition("?")[0] if target.startswith("/v1/buckets") else ""
        self._cache = {key: reply for key, reply in self._cache.items() if not key[0].startswith(path)}

    def _forward(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Reply:
        with contextlib.closing(HTTPConnection("127.0.0.1", self._kinto_port)) as kinto:
            kinto.request(method, target, body, headers)
            response = kinto.getresponse()
            kept = [each for each in response.getheaders() if each[0].lower() not in _OWN_HEADERS]
            return response.status, kept, response.read()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        sent = {name.lower(): value for name, value in self.headers.items()}
        status, headers, content = self.server.answer(self.command, self.path, sent, body)
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", str(len(content)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextlib.contextmanager
def serving(kinto_port: int, defect: str, scope: str) -> Iterator[Proxy]:
    with Proxy(0, kinto_port, defect, scope) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8889)
    parser.add_argument("--kinto-port", type=int, default=8888)
    parser.add_argument("--defect", required=True, choices=DEFECTS)
    parser.add_argument("--scope", default="records", choices=SCOPES, help="what is cached")
    options = parser.parse_args()
    proxy = Proxy(options.port, options.kinto_port, options.defect, options.scope)
    with proxy, contextlib.suppress(KeyboardInterrupt):
        proxy.serve_forever()


if __name__ == "__main__":
    main()
