"""A small client for a made-up notes API. notes.rb is its twin."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

RETRIES = 2


@dataclass
class Note:
    id: int
    title: str
    created_at: datetime


class Error(Exception):
    def __init__(self, status: int, body: dict[str, str]) -> None:
        super().__init__(body["message"])
        self.status, self.code = status, body["code"]


class NotFound(Error):
    pass


class Client:
    def __init__(self, base_url: str, api_key: str) -> None:
        self._base_url, self._api_key = base_url, api_key

    def create(self, *, title: str, due: datetime | None = None) -> Note:
        body = {"title": title}
        if due is not None:
            body["due"] = f"{due.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        return _note(self._request("POST", "/notes", json.dumps(body).encode()))

    def get(self, id: str) -> Note:
        return _note(self._request("GET", _path(id)))

    def attach(self, id: str, *, content: bytes) -> bytes:
        return self._request("PUT", f"{_path(id)}/file", content, "application/octet-stream")

    def export(self) -> Iterator[Note]:
        yield from map(_note, self._request("GET", "/export").splitlines())

    def _request(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> bytes:
        headers = {"authorization": f"Bearer {self._api_key}"}
        if body is not None:
            headers["content-type"] = kind
        attempt = 0
        while True:
            try:
                with urlopen(Request(self._base_url + path, body, headers, method=method)) as response:
                    return bytes(response.read())
            except HTTPError as error:
                if error.code < 500 or attempt == RETRIES:
                    raise (NotFound if error.code == 404 else Error)(error.code, json.load(error)) from None
            time.sleep(30 * 2**attempt)
            attempt += 1


def _path(id: str) -> str:
    return f"/notes/{quote(id, safe='')}"


def _note(text: bytes) -> Note:
    data = json.loads(text)
    return Note(data["id"], data["title"], datetime.fromisoformat(data["created_at"]))
