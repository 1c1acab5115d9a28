"""The async twin of blocking.py."""

import asyncio
import contextlib
import urllib.request
import uuid

import httpx
from blocking import UPLOADS, back_off, text_of, translated


class Pages:
    def __init__(self, http, page):
        self._http, self.data, self.next = http, page["data"], page["next"]

    async def __aiter__(self):
        for item in self.data:
            yield item
        if self.next:
            page = await self._http.get("/a", params={"after": self.next})
            async for item in Pages(self._http, page.json()):
                yield item


class Courier:
    def __init__(self, config):
        self._base = config["base_url"]
        self._http = httpx.AsyncClient(
            base_url=self._base, timeout=config.get("timeout", 60), follow_redirects=True
        )

    async def get(self, path="/a", headers=None):
        with translated():
            return text_of(await self._http.get(path, headers=headers))

    async def inspect(self):
        response = await self._http.get("/a")
        return [response.status_code, response.headers.get("x-a"), response.content]

    async def retry(self, attempts, drift=None):
        key = str(uuid.uuid4())
        for attempt in range(attempts):
            response, key = None, str(uuid.uuid4()) if drift == "new_key" else key
            with contextlib.suppress(httpx.TransportError):
                response = await self._http.get("/a", headers={"idempotency-key": key})
            if attempt == attempts - 1 or (response and response.is_success):
                break
            await asyncio.sleep(back_off(response, drift))
        return text_of(response)

    async def upload(self, kind):
        return (await self._http.post("/a", **UPLOADS[kind])).text

    async def reads(self):
        with translated():
            async with self._http.stream("GET", "/a") as response:
                async for chunk in response.aiter_bytes():
                    yield chunk.hex()

    async def pages(self):
        return Pages(self._http, (await self._http.get("/a")).json())

    async def together(self, paths):
        return await asyncio.gather(*map(self.get, paths))

    async def mixed(self):
        first = await self.get("/1")
        second = await asyncio.to_thread(lambda: urllib.request.urlopen(f"{self._base}/2").read().decode())
        return [first, second, await self.get("/3")]


client = Courier
