"""The conformance SDK and its adapter. Each other folder has its twin."""

import atexit
import json
import os
import random
import threading
import time
import uuid
from datetime import UTC, datetime

import httpx

REGION_AT_LOAD = os.environ.get("REGION")


class ApiError(Exception):
    def __init__(self, status, code):
        super().__init__(f"the API said {status}")
        self.status, self.code = status, code


class NotFoundError(ApiError):
    pass


class Note:
    def __init__(self, client, data):
        self.client, self.id, self.title = client, data["id"], data["title"]


class Page:
    def __init__(self, client, after=None):
        body = client._send("GET", f"/notes?after={after}" if after else "/notes").json()
        self._client, self.data, self.after = client, body["data"], body["after"]

    def __iter__(self):
        yield from self.data
        if self.after:
            yield from Page(self._client, self.after)


class Notes:
    def __init__(self, client):
        self._client = client

    def get(self, id):
        return Note(self._client, self._client._send("GET", f"/notes/{id}").json())

    def create(self, *, title):
        return Note(self._client, self._client._send("POST", "/notes", json={"title": title}).json())

    def list(self):
        return Page(self._client)


class Client:
    def __init__(self, config):
        if config.get("refuse"):
            raise ValueError("no key")
        self._base = config["base_url"]
        self._options = {"timeout": config.get("timeout"), "verify": config.get("verify", True)}
        self._options["proxy"] = config.get("proxy")
        self.notes = Notes(self)

    def _send(self, method, path, **body):
        response = httpx.request(method, self._base + path, **body, **self._options)
        if response.status_code >= 400:
            raise (NotFoundError if response.status_code == 404 else ApiError)(
                response.status_code, response.text
            )
        return response

    def _secret(self):
        return 1

    def ping(self):
        return self._send("GET", "/ping").text

    def echo(self, value):
        return value

    def list_URLs(self):
        return ["a"]

    def read_natives(self, content, moment, large, file):
        return [list(content), int(moment.timestamp()), str(large + 1), file.read().decode()]

    def make_natives(self):
        return [b"\xff\0", datetime.fromtimestamp(86400, UTC), 2**64, float("inf")]

    def events(self):
        with httpx.stream("GET", f"{self._base}/events") as response:
            for line in response.iter_lines():
                event = json.loads(line)
                if "error" in event:
                    raise ApiError(500, event["error"])
                yield event

    def reject(self):
        raise ValueError("not this")

    def break_down(self):
        return self.notes.no_such_thing

    def clock(self):
        wall, steady = int(time.time() * 1000), time.monotonic()
        time.sleep(1.5)
        return [wall, int(time.time() * 1000) - wall, round((time.monotonic() - steady) * 1000)]

    def local_time(self, seconds=None):
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() if seconds is None else seconds))

    def roll(self):
        return int(random.random() * 1_000_000)

    def new_id(self):
        return str(uuid.uuid4())

    def retry(self, jitter):
        time.sleep(0.25)
        response = httpx.get(f"{self._base}/ping")
        while response.status_code == 429:
            after = response.headers["retry-after"]
            if after.endswith("GMT"):
                moment = datetime.strptime(after, "%a, %d %b %Y %H:%M:%S GMT").replace(tzinfo=UTC)
                after = moment.timestamp() - time.time()
            time.sleep(float(after) + (jitter and jitter * random.random()))
            response = httpx.get(f"{self._base}/ping")
        time.sleep(2)
        return response.text

    def region(self):
        return [REGION_AT_LOAD, os.environ.get("REGION")]

    def append(self, items):
        items.append(1)

    def ping_later(self):
        def poll():
            for _ in range(50):
                time.sleep(0.1)
            self.ping()

        threading.Thread(target=poll).start()

    def ping_at_exit(self):
        atexit.register(self.ping)

    def ping_for_ever(self):
        def beat():
            while True:
                time.sleep(1000)
                self.ping()

        threading.Thread(target=beat, daemon=True).start()


client = Client
handlers = {"title_of": lambda client, input, prefix: prefix + client.notes.get(input["note_id"]).title}
