"""What the Python runner says of each connection, whichever library makes it."""

import pytest

SDK = """
import ssl, urllib.request, warnings
import aiohttp, httplib2, httpx, httpx_aiohttp, requests, urllib3
from urllib3.contrib import pyopenssl

URL, PROXY = "https://api.test/v1/a", "http://proxy.test:8888"
warnings.simplefilter("ignore")

def any_name():
    context = ssl.create_default_context()
    context.check_hostname = False
    return context

def with_pyopenssl(**options):
    pyopenssl.inject_into_urllib3()
    try:
        requests.get(URL, **options)
    finally:
        pyopenssl.extract_from_urllib3()

async def with_httpx(kind=httpx.AsyncClient, **options):
    async with kind(**options) as http:
        await http.get(URL)

async def with_aiohttp(**options):
    async with aiohttp.ClientSession() as http:
        await http.get(URL, **options)

calls = {
    "httpx": lambda: httpx.get(URL),
    "httpx, off": lambda: httpx.get(URL, verify=False),
    "httpx, any name": lambda: httpx.get(URL, verify=any_name()),
    "httpx, after another context": lambda: (any_name(), httpx.get(URL, verify=ssl.create_default_context())),
    "httpx, async": with_httpx,
    "httpx, async, off": lambda: with_httpx(verify=False),
    "httpx, on aiohttp": lambda: with_httpx(httpx_aiohttp.HttpxAiohttpClient),
    "httpx, proxy": lambda: httpx.get(URL, proxy=PROXY),
    "httpx, async, proxy": lambda: with_httpx(proxy=PROXY),
    "aiohttp": with_aiohttp,
    "aiohttp, off": lambda: with_aiohttp(ssl=False),
    "aiohttp, proxy": lambda: with_aiohttp(proxy=PROXY),
    "requests": lambda: requests.get(URL),
    "requests, off": lambda: requests.get(URL, verify=False),
    "requests, pyOpenSSL": with_pyopenssl,
    "requests, pyOpenSSL, off": lambda: with_pyopenssl(verify=False),
    "urllib3, its own check of the name": lambda: urllib3.PoolManager(ssl_context=any_name()).request("GET", URL),
    "urllib3, any name": lambda: urllib3.PoolManager(assert_hostname=False).request("GET", URL),
    "urllib": lambda: urllib.request.urlopen(URL),
    "httplib2": lambda: httplib2.Http().request(URL),
    "no authority": lambda: httpx.get(URL, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
}
client = lambda config: None
handlers = {name: lambda client, input, call=call: call() for name, call in calls.items()}
"""
NAMES = [line.split('"')[1] for line in SDK.splitlines() if line.startswith('    "')]
GEVENT = """
from gevent import monkey; monkey.patch_all()
import time, urllib.request
import gevent, gevent.socket

class Client:
    def patched(self):
        def get():
            urllib.request.urlopen("http://api.test/v1/a").read()
        gevent.spawn(lambda: (get(), time.sleep(30), gevent.sleep(60), get())).get()

    def own_socket(self):
        with gevent.socket.create_connection(("api.test", 80)) as stream:
            stream.sendall(b"GET /v1/a HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n")
            return stream.recv(12)

client = lambda config: Client()
"""


@pytest.fixture(scope="module")
def seen(observe_python, transport):
    return observe_python(SDK, {name: {"replies": [{}]} for name in NAMES}, transport)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "no authority"])
def test_a_request_has_its_library_its_proxy_and_its_checks(seen, name):
    library, *traits = name.split(", ")
    assert (seen[name].problem, seen[name].error) == (None, None)
    (request,) = seen[name].requests
    assert request.library == library
    assert request.verified == {"off", "any name"}.isdisjoint(traits)
    assert request.proxy == ("proxy" in traits and "proxy.test:8888")


def test_a_context_that_trusts_no_authority_fails_as_it_would_for_users(seen):
    assert seen["no authority"].requests == []
    assert "CERTIFICATE_VERIFY_FAILED" in seen["no authority"].error.message


def test_gevent_stays_inside_the_harness(observe_python):
    seen = observe_python(GEVENT, {name: {"replies": [{"repeat": 2}]} for name in ("patched", "own_socket")})
    assert [each.at_ms for each in seen["patched"].requests] == [0, 90_000]
    assert seen["own_socket"].outcomes[0].result == b"HTTP/1.1 200"
