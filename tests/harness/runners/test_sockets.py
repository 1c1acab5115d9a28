"""Whatever library sends a request, it is captured, and it never reaches the address that it names."""

import socket

import pytest

PYTHON = """
import asyncio, http.client, socket, urllib.parse, urllib.request
import httpx, requests

def raw(connect):
    def call(url, input):
        parts = urllib.parse.urlsplit(url)
        with socket.socket() as stream:
            getattr(stream, connect)((parts.hostname, parts.port or 80))
            stream.sendall(f"GET /ping HTTP/1.1\\r\\nHost: {parts.netloc}\\r\\n\\r\\n".encode())
            return stream.makefile().read().rpartition("\\n")[2]
    return call

async def asynchronous(url, input):
    async with httpx.AsyncClient() as http:
        return (await http.get(url)).text

client = lambda config: config["base_url"] + "/ping"
handlers = {
    "urllib": lambda url, input: urllib.request.urlopen(url).read().decode(),
    "requests": lambda url, input: requests.get(url).text,
    "httpx": lambda url, input: httpx.get(url, trust_env=False).text,
    "httpx_async": asynchronous,
    "connect": raw("connect"),
    "connect_ex": raw("connect_ex"),
}
"""
NODE = """
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { Worker } from "node:worker_threads";

const inWorker = `const { parentPort, workerData } = require("node:worker_threads");
fetch(workerData).then((reply) => reply.text()).then((body) => parentPort.postMessage(body));`;

export const client = (config) => config.base_url + "/ping";
export const handlers = {
  fetch: async (url) => (await fetch(url)).text(),
  http: async (url) => text((await once((url.startsWith("https") ? https : http).get(url), "response"))[0]),
  worker: async (url) => (await once(new Worker(inWorker, { eval: true, workerData: url }), "message"))[0],
};
"""
CALLS = {
    "python": ["urllib", "requests", "httpx", "httpx_async", "connect", "connect_ex"],
    "node": ["fetch", "http", "worker"],
}


def ping(call, base_url):
    return {
        "name": f"{call} {base_url}",
        "call": call,
        "config": {"base_url": base_url},
        "replies": [{"text": "pong"}],
        "expect": {"wire": {"method": "GET", "path": "/ping"}, "result": "pong"},
    }


@pytest.mark.parametrize("sdk", CALLS)
def test_every_library_is_captured_and_nothing_gets_out(project, transport, sdk):
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        address = f"127.0.0.1:{bystander.getsockname()[1]}"
        bases = ["http://api.test", f"http://{address}", "https://api.test", f"https://{address}"]
        cases = [ping(call, base) for call in CALLS[sdk] for base in bases[: 2 if "connect" in call else 4]]
        project.sdks(**{sdk: {"python": PYTHON, "node": NODE}[sdk]}, settings=transport)
        project.contract(*cases)
        run = project.check()
        assert run.code == 0, run.out + run.err
        bystander.setblocking(False)
        with pytest.raises(BlockingIOError):
            bystander.accept()


def test_a_request_while_the_adapter_loads_ends_the_run(project):
    project.sdks(node="await fetch('http://api.test/version').catch(() => {});\n" + NODE)
    project.contract(ping("fetch", "http://api.test"))
    run = project.check()
    assert run.code == 2
    assert "while it was loading, outside any case: GET http://api.test/version" in run.err


AIOHTTP = """
import asyncio, contextlib, aiohttp

async def chunks(url, _):
    async with aiohttp.ClientSession() as http, http.get(url) as reply:
        return [chunk.decode() async for chunk in reply.content.iter_any()]

async def retry(url, _):
    async with aiohttp.ClientSession() as http:
        with contextlib.suppress(TimeoutError):
            await http.get(url, timeout=aiohttp.ClientTimeout(total=1))
        await asyncio.sleep(90)
        await http.get(url)

client = lambda config: config["base_url"] + "/a"
handlers = {"chunks": chunks, "retry": retry}
"""


def test_aiohttp_over_tls_to_a_host_with_an_underscore(project):
    get, letters = {"method": "GET", "path": "/a"}, list("abcdefghij" * 20)
    project.sdks(python=AIOHTTP)
    project.contract(
        {"name": "chunks", "replies": [{"chunks": letters}], "expect": {"wire": get, "result": letters}},
        {
            "name": "retry",
            "replies": [{"fault": "hang"}, {}],
            "expect": {"wire": [get, get], "waits_ms": [90_000]},
        },
        config={"base_url": "https://my_api.test"},
    )
    run = project.check()
    assert (run.code, run.err) == (0, ""), run.out
