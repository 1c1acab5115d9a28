"""A small WSGI shop with switchable defects, each of which shows only across several calls."""

import argparse
import contextlib
import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

DESCRIPTION = Path(__file__).with_name("shop.openapi.json")
MODEL = Path(__file__).with_name("shop.model.json")

Reply = tuple[int, dict[str, Any] | None]


@dataclass(frozen=True)
class Defect:
    fault: str
    witness: str
    """One shortest failing path through shop.model.json."""

    @property
    def shortest(self) -> int:
        return len(self.witness.split())


DEFECTS = {
    "update": Defect("PUT echoes the new name without storing it", "create update_a read"),
    "delete": Defect("DELETE answers 204 and keeps the item", "create delete read_gone"),
    "cancel2": Defect("A second cancel restocks again", "baseline reserve cancel cancel_again check"),
    "cache5": Defect(
        "An edited item is cached when read and never invalidated", "create update_a read update_b read"
    ),
    "hold7": Defect(
        "An order that was once held, then paid, is not restocked on cancel",
        "baseline reserve hold release pay cancel check",
    ),
    "edit5": Defect("An item's third edit is lost", "create update_a update_a update_b read"),
    "revive5": Defect(
        "A new item inherits the name of the last deleted one", "create update_a delete create read"
    ),
    "cross6": Defect(
        "Deleting an item drops the open order's reservation", "create baseline reserve delete cancel check"
    ),
    "lock6": Defect(
        "The order after one that was held cannot be paid", "reserve hold release cancel reserve pay"
    ),
    "refund7": Defect(
        "The order after a refunded one is not restocked on cancel",
        "baseline reserve pay cancel reserve cancel check",
    ),
    "rehold8": Defect(
        "A second hold takes the stock again", "baseline reserve hold release hold release cancel check"
    ),
}


@dataclass
class Item:
    name: str
    edits: int = 0
    cached: str | None = None


@dataclass
class Order:
    quantity: int
    status: str = "open"
    holds: int = 0
    paid: bool = False


@dataclass
class Store:
    available: int = 100
    items_made: int = 0
    items: dict[int, Item] = field(default_factory=dict)
    orders: dict[int, Order] = field(default_factory=dict)
    deleted_name: str | None = None


def error(status: int) -> Reply:
    return status, {"error": HTTPStatus(status).phrase}


def valid_name(body: Any) -> bool:
    return isinstance(body, dict) and isinstance(body.get("name"), str) and 1 <= len(body["name"]) <= 32


class Shop:
    def __init__(self, defects: Iterable[str]) -> None:
        self.defects = frozenset(defects)
        if unknown := sorted(self.defects - DEFECTS.keys()):
            raise ValueError(f"unknown defect {unknown[0]!r}: choose from {', '.join(DEFECTS)}")
        self.store = Store()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        try:
            body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)))
        except ValueError:
            body = None
        status, value = self.answer(environ["REQUEST_METHOD"], environ["PATH_INFO"], body)
        content = b"" if value is None else json.dumps(value).encode()
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(content)))]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers if content else [])
        return [content]

    def answer(self, method: str, path: str, body: Any) -> Reply:
        match method, path:
            case "POST", "/__test/reset":
                self.store = Store()
                return 204, None
            case "GET", "/health":
                return 200, {"ok": True}
            case "GET", "/inventory":
                return 200, {"available": self.store.available}
            case "POST", "/items":
                return self.create(body)
            case "POST", "/orders":
                return self.reserve(body)
        item = re.fullmatch(r"/items/([0-9]{1,6})", path)
        if item and int(item[1]) in self.store.items:
            match method:
                case "GET":
                    return self.read(int(item[1]))
                case "PUT":
                    return self.update(int(item[1]), body)
                case "DELETE":
                    return self.delete(int(item[1]))
        order = re.fullmatch(r"/orders/([0-9]{1,6})/(hold|release|pay|cancel)", path)
        if order and method == "POST" and int(order[1]) in self.store.orders:
            return self.advance(int(order[1]), order[2])
        return error(404)

    def create(self, body: Any) -> Reply:
        if not valid_name(body):
            return error(400)
        inherited = self.store.deleted_name if "revive5" in self.defects else None
        self.store.items_made += 1
        self.store.items[self.store.items_made] = Item(inherited or body["name"])
        return 201, {"id": self.store.items_made, "name": body["name"]}

    def read(self, number: int) -> Reply:
        item = self.store.items[number]
        if "cache5" in self.defects and item.edits and item.cached is None:
            item.cached = item.name
        return 200, {"id": number, "name": item.cached or item.name}

    def update(self, number: int, body: Any) -> Reply:
        if not valid_name(body):
            return error(400)
        item = self.store.items[number]
        item.edits += 1
        if not ("update" in self.defects or ("edit5" in self.defects and item.edits == 3)):
            item.name = body["name"]
        return 200, {"id": number, "name": body["name"]}

    def delete(self, number: int) -> Reply:
        if "delete" not in self.defects:
            self.store.deleted_name = self.store.items.pop(number).name
        if "cross6" in self.defects:
            for order in self.store.orders.values():
                order.quantity = 0
        return 204, None

    def reserve(self, body: Any) -> Reply:
        quantity = body.get("quantity") if isinstance(body, dict) else None
        if type(quantity) is not int or not 1 <= quantity <= min(3, self.store.available):
            return error(400)
        self.store.available -= quantity
        number = len(self.store.orders) + 1
        self.store.orders[number] = Order(quantity)
        return 201, {"id": number, "status": "open"}

    def advance(self, number: int, action: str) -> Reply:
        order = self.store.orders[number]
        previous = self.store.orders.get(number - 1, Order(0))
        match action, order.status:
            case "hold", "open":
                order.status = "held"
                order.holds += 1
                if "rehold8" in self.defects and order.holds == 2:
                    self.store.available -= order.quantity
            case "release", "held":
                order.status = "open"
            case "pay", "open":
                if "lock6" in self.defects and previous.holds:
                    return error(409)
                order.status = "paid"
                order.paid = True
            case "cancel", "open" | "paid":
                order.status = "cancelled"
                forgotten = ("hold7" in self.defects and order.holds and order.paid) or (
                    "refund7" in self.defects and previous.paid and previous.status == "cancelled"
                )
                if not forgotten:
                    self.store.available += order.quantity
            case "cancel", "cancelled":
                if "cancel2" in self.defects:
                    self.store.available += order.quantity
            case _:
                return error(409)
        return 200, {"id": number, "status": order.status}


def create(*defects: str) -> Shop:
    return Shop(defects)


def healthy() -> Shop:
    return create()


def __getattr__(name: str) -> Callable[[], Shop]:
    """Each defect's name is a factory of no arguments, as `healthy` is: `shop:cache5`."""
    if name not in DEFECTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(create, name)


class QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def listen(app: WSGIApplication, port: int = 0) -> WSGIServer:
    return make_server("127.0.0.1", port, app, handler_class=QuietHandler)


@contextlib.contextmanager
def serving(app: WSGIApplication) -> Iterator[str]:
    """Serves `app` on a free loopback port, and gives its URL."""
    with listen(app) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument("--defect", action="append", default=[], choices=DEFECTS)
    options = parser.parse_args()
    try:
        server = listen(create(*options.defect), options.port)
    except (OSError, OverflowError) as cause:
        parser.error(f"cannot listen on port {options.port}: {cause}")
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
