"""A small httpx SDK."""

from typing import Any
from urllib.parse import quote

import httpx


class Notes:
    def __init__(self, base_url: str, api_key: str) -> None:
        self._http = httpx.Client(base_url=base_url, headers={"authorization": f"Bearer {api_key}"})

    def create_note(self, *, title: str, tags: list[str], pinned: bool = False) -> dict[str, Any]:
        return self._send("POST", "/notes", json={"title": title, "tags": tags, "pinned": pinned})

    def get_note(self, *, note_id: str) -> dict[str, Any]:
        return self._send("GET", f"/notes/{quote(note_id, safe='')}")

    def list_notes(self, *, query: str, limit: int) -> dict[str, Any]:
        return self._send("GET", "/notes", params={"q": query, "limit": limit})

    def _send(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        return dict(self._http.request(method, path, **options).raise_for_status().json())


def client(config: dict[str, str]) -> Notes:
    return Notes(**config)
