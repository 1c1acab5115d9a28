"""A small SDK that retries, uploads, pages and streams. Its twins are awaiting.py and node.mjs."""

import contextlib
import gzip
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime

import httpx


class ApiError(Exception):
    def __init__(self, response):
        self.status_code, self.code = response.status_code, response.text


class NetworkError(Exception):
    pass


class TimedOutError(NetworkError):
    pass


@contextlib.contextmanager
def translated():
    try:
        yield
    except httpx.TimeoutException:
        raise TimedOutError from None
    except httpx.TransportError:
        raise NetworkError from None


def back_off(response, drift):
    after = response.headers.get("retry-after", "0.5") if response else "0.5"
    seconds = parsedate_to_datetime(after).timestamp() - time.time() if "GMT" in after else float(after)
    return seconds / 1000 if drift == "milliseconds" else seconds


def text_of(response):
    if response is None:
        raise NetworkError
    if response.is_error:
        raise ApiError(response)
    return response.text


UPLOADS = {
    "form": {"data": {"q": "a b&é", "s": ["1", "2"]}},
    "parts": {"data": {"purpose": "é"}, "files": {"file": ("dir/é.bin", b"\xff\0", "image/png")}},
    "gzip": {"content": gzip.compress(b'{"a":1}'), "headers": {"content-encoding": "gzip"}},
}


class Pages:
    def __init__(self, http, page):
        self._http, self.data, self.next = http, page["data"], page["next"]

    def __iter__(self):
        yield from self.data
        if self.next:
            yield from Pages(self._http, self._http.get("/a", params={"after": self.next}).json())


class Courier:
    def __init__(self, config):
        self._base = config["base_url"]
        self._http = httpx.Client(
            base_url=self._base, timeout=config.get("timeout", 60), follow_redirects=True
        )

    def get(self, path="/a", headers=None):
        with translated():
            return text_of(self._http.get(path, headers=headers))

    def inspect(self):
        response = self._http.get("/a")
        return [response.status_code, response.headers.get("x-a"), response.content]

    def retry(self, attempts, drift=None):
        key = str(uuid.uuid4())
        for attempt in range(attempts):
            response, key = None, str(uuid.uuid4()) if drift == "new_key" else key
            with contextlib.suppress(httpx.TransportError):
                response = self._http.get("/a", headers={"idempotency-key": key})
            if attempt == attempts - 1 or (response and response.is_success):
                break
            time.sleep(back_off(response, drift))
        return text_of(response)

    def upload(self, kind):
        return self._http.post("/a", **UPLOADS[kind]).text

    def reads(self):
        with translated(), self._http.stream("GET", "/a") as response:
            for chunk in response.iter_bytes():
                yield chunk.hex()

    def pages(self):
        return Pages(self._http, self._http.get("/a").json())

    def together(self, paths):
        with ThreadPoolExecutor(len(paths)) as pool:
            return list(pool.map(self.get, paths))

    def mixed(self):
        return [self.get("/1"), urllib.request.urlopen(f"{self._base}/2").read().decode(), self.get("/3")]


client = Courier
