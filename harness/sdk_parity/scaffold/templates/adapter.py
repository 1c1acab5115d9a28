"""Builds the Python client for each case. With your own SDK, this is the whole file:

from acme import Acme

def client(config):
    return Acme(api_key=config["api_key"], base_url=config["base_url"])
"""

import json
from typing import Any
from urllib.request import Request, urlopen


class StandIn:
    """Not your SDK: delete it once client() returns yours."""

    def __init__(self, api_key: str, base_url: str) -> None:
        self._headers = {"authorization": f"Bearer {api_key}", "content-type": "application/json"}
        self._base_url = base_url

    def create_user(self, name: str) -> Any:
        body = json.dumps({"name": name}).encode()
        with urlopen(Request(f"{self._base_url}/users", body, self._headers, method="POST")) as response:
            return json.load(response)


def client(config: dict[str, Any]) -> Any:
    return StandIn(api_key=config["api_key"], base_url=config["base_url"])
