"""Keeps credentials out of an explanation: by the name that they go under, and then wherever they recur."""

import base64
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from .._json import canonical
from ._values import is_number

MASK = "***"
_SHORTEST = 4
"""Shorter text turns up everywhere by chance, so it is masked only under its name."""
_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|credential|cookie|signature|authorization|authentication"
    r"|(api|access|private|auth|session)-?key|(^|-)session(-?id)?$|token$"
    r"|(^|-)(auth|bearer|csrf|jwt|otp|pass|pin|pwd|sid|xsrf)(-|$)"
)
_BASIC = re.compile(r"basic ((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)", re.IGNORECASE)
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def is_secret_name(name: str) -> bool:
    words = re.sub(r"[^A-Za-z0-9]+", "-", re.sub(r"([a-z])([A-Z])", r"\1-\2", name)).lower()
    return _SECRET_NAME.search(words) is not None


class Mask:
    """`names` are more that hold a credential. First `learn` all the data, then `apply`."""

    def __init__(self, secrets: Iterable[str], names: Iterable[str]) -> None:
        self._secrets = set(secrets)
        self._names = {name.lower() for name in names}

    def covers(self, name: str) -> bool:
        return name.lower() in self._names or is_secret_name(name)

    def add(self, secret: Any) -> None:
        """With the parts of it that a service may echo: what follows `Bearer`, a Basic password."""
        if isinstance(secret, list):
            for item in secret:
                self.add(item)
        if is_number(secret):
            secret = canonical(secret)
        if not isinstance(secret, str):
            return
        text = _LONE_SURROGATE.sub("\ufffd", secret)
        parts = [text, re.sub(r"^[A-Za-z]+ ", "", text)]
        if basic := _BASIC.fullmatch(text):
            pair = base64.b64decode(basic[1]).decode(errors="replace")
            parts += [pair, pair.partition(":")[2]]
        spellings = (each for part in parts if len(part) >= _SHORTEST for each in _spellings(part))
        self._secrets.update(spellings)

    def learn(self, value: Any) -> None:
        if isinstance(value, dict):
            for name in filter(self.covers, value):
                self.add(value[name])
        for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self.learn(item)

    def apply(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                self.text(name): MASK
                if self.covers(name) and _may_be_secret(value[name])
                else self.apply(value[name])
                for name in sorted(value)
            }
        if isinstance(value, list):
            return [self.apply(item) for item in value]
        if is_number(value) and canonical(value) in self._secrets:
            return MASK
        return self.text(value) if isinstance(value, str) else value

    def text(self, text: str) -> str:
        text = _LONE_SURROGATE.sub("\ufffd", text)
        for secret in sorted(self._secrets, key=lambda each: (-len(each), each)):
            text = text.replace(secret, MASK)
        return text


def _may_be_secret(value: Any) -> bool:
    return value is not None and not isinstance(value, bool)


def _spellings(text: str) -> list[str]:
    """As it stands, in a URL or a form, and in JSON text."""
    return [text, quote(text, safe=""), canonical(text)[1:-1]]
