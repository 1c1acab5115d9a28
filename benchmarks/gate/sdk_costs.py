"""Times what users of the gateway SDKs pay: the import, one call over loopback, and `cave-behavior`."""

import statistics
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from timing import timed

ROOT = Path(__file__).parents[2]
CALLS = 2000
PYTHON = {
    "cave_sdk": "import cave_sdk\nc = cave_sdk.Cave(api_key='k', base_url=URL, agent='a')\ncall = c.plan",
    "httpx": "import httpx\nc = httpx.Client()\ncall = lambda: c.get(URL).json()",
}
NODE = {
    "cave-sdk": "const { Cave } = await import('./sdk_ts/dist/index.js');"
    "const c = new Cave({ apiKey: 'k', baseUrl: url, agent: 'a' }); const call = () => c.plan();",
    "fetch": "const call = async () => (await fetch(url)).json();",
}


class Plan(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}")


def median(command: list[str]) -> float:
    return statistics.median(timed([command], ROOT).seconds for _ in range(3))


def program(name: str, url: str, calls: int) -> list[str]:
    if name in PYTHON:
        return [sys.executable, "-c", f"URL = {url!r}\n{PYTHON[name]}\nfor _ in range({calls}): call()"]
    loop = f"for (let n = 0; n < {calls}; n++) await call();"
    return ["node", "--input-type=module", "-e", f"const url = {url!r}; {NODE[name]} {loop}"]


def main() -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Plan) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        print("| Client | Start, import and first call | Each further call |\n|---|---|---|")
        for name in (*PYTHON, *NODE):
            first, many = (median(program(name, url, calls)) for calls in (1, CALLS + 1))
            print(f"| {name} | {first * 1000:.0f} ms | {(many - first) / CALLS * 1000:.2f} ms |", flush=True)
        server.shutdown()
    shop = ["examples/shop/shop.openapi.json", "--model", "examples/shop/shop.model.json"]
    seconds = median([str(Path(sys.executable).with_name("cave-behavior")), "plan", *shop])
    print(f"\n`cave-behavior plan` on the shop: {seconds:.2f} s")


if __name__ == "__main__":
    main()
