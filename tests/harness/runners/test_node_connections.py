"""The Node runner tells whether a client checks certificates, and whether it takes a proxy."""

import pytest

from .node_cases import handlers, observe

ADAPTER = """
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import tls from "node:tls";

const URL = "https://api.test/a";
const [first, second] = [1, 2].map((version) => globalThis[Symbol.for(`undici.globalDispatcher.${version}`)]);
const Agent = (second ?? first).constructor;
const fetched = async (connect) => (await fetch(URL, connect && { dispatcher: new Agent({ connect }) })).text();
const read = async (request) => text((await once(request, "response"))[0]);
const got = (options) => read(https.get(URL, options));
async function tunnelled(options) {
  const asking = http.request({ host: "proxy.test", port: 8888, method: "CONNECT", path: "api.test:443" });
  const [, socket] = await once(asking.end(), "connect");
  return got({ createConnection: () => tls.connect({ socket, servername: "api.test", ...options }) });
}
async function unchecked() {
  const check = tls.checkServerIdentity;
  tls.checkServerIdentity = () => {};
  return fetched().finally(() => { tls.checkServerIdentity = check; });
}
export const client = () => ({});
"""
PROXY = "proxy.test:8888"
# name: (handler, verified, proxy)
CASES = {
    "turned off by a variable": ("() => fetched()", False, False),
    "fetch": ("() => fetched()", True, False),
    "a dispatcher": ("() => fetched({})", True, False),
    "a lax dispatcher": ("() => fetched({ rejectUnauthorized: false })", False, False),
    "no check of names at all": ("unchecked", False, False),
    "https": ("() => got({})", True, False),
    "a lax agent": ("() => got({ agent: new https.Agent({ rejectUnauthorized: false }) })", False, False),
    "any name": ("() => got({ checkServerIdentity() {} })", False, False),
    "a check of its own": (
        "() => got({ checkServerIdentity: (_, cert) => tls.checkServerIdentity('api.test', cert) })",
        True,
        False,
    ),
    "a tunnel": ("() => tunnelled({})", True, PROXY),
    "a lax tunnel": ("() => tunnelled({ rejectUnauthorized: false })", False, PROXY),
    "a plain proxy": (
        "() => read(http.get({ host: 'proxy.test', port: 8888, path: 'http://api.test/a' }))",
        None,
        PROXY,
    ),
}


@pytest.fixture(scope="module")
def seen(new_project, transport):
    cases = {name: {"replies": [{"text": "ok"}]} for name in CASES}
    cases["turned off by a variable"]["env"] = {"NODE_TLS_REJECT_UNAUTHORIZED": "0"}
    adapter = ADAPTER + handlers({name: code for name, (code, *_) in CASES.items()})
    return observe(new_project(), adapter, cases, transport)


@pytest.mark.parametrize("name", CASES)
def test_a_connection(seen, name):
    assert seen[name].outcomes[0].result == "ok"
    assert [(request.verified, request.proxy) for request in seen[name].requests] == [CASES[name][1:]]
