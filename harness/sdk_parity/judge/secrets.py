"""Masks credentials that are not the contract's own fakes."""

import base64
import copy
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from ..model import jsontext
from ..model.names import snake
from ..model.pointer import split
from ..model.values import Matcher
from ..model.verdict import Difference, Verdict

_CREDENTIAL = re.compile(
    r"(^|_)(authorization|auth|cookies?|secrets?|passwords?|passwd|pwd|passphrase|credentials?|jwt|bearer"
    r"|(api|access|secret|private|auth|subscription|upstream|license|master|admin|client|app|application"
    r"|account|service|signing|functions)_?keys?"
    r"|(api|access|auth|bearer|refresh|session|security|id|oauth|private|secret|client|user|bot|app)_?token"
    r"|(client|api|app)secret)$|^(x_(\w+_)?)?token$"
)
_NOT_A_CREDENTIAL = re.compile(r"(page|next|continuation|idempotency|cursor|sync)_?(token|key)$")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest|apikey|api-key|key|bot) +(.*)", re.DOTALL)
# `name: value`, `name=value` and their quoted forms, in printed text.
_NAMED = re.compile(
    r"""(?<![\w-])([A-Za-z][\w-]{1,63})(\\?["']?\]?(?:\s*(?:=>|[:=])|(?<=["']),)\s*b?)"""
    r"""(?=\\?"([^"\\\n]+)|'([^'\n]+)|((?i:(?:bearer|basic|token) +)?[^\s"',;&{}()\[\]]+))"""
)
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]{8,})")
_MISTAKES = frozenset({"", "None", "null", "undefined", "true", "false", "True", "False"})
_SHORTEST = 6
"""A shorter secret is masked only in a credential's place: elsewhere it would match ordinary words."""


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    words = re.sub(r"[^a-z0-9]+", "_", snake(re.sub(r"\W+", "_", name)).lower()).strip("_")
    return bool(_CREDENTIAL.search(words)) and not _NOT_A_CREDENTIAL.search(words)


def _strings(value: Any, secret: bool = False) -> Iterator[tuple[str, bool]]:
    """Each string in a value, and whether it is in a credential's place."""
    if isinstance(value, str):
        yield value, secret
    elif isinstance(value, bytes):
        yield value.decode(errors="replace"), secret
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, is_credential(key) or (secret and key == "value"))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, secret)


def _named_in(text: str) -> Iterator[str]:
    for match in _NAMED.finditer(text):
        if is_credential(match[1]):
            yield match[3] or match[4] or match[5]
            if "cookie" in match[1].lower() and match[5]:
                yield text[match.end() :].partition("\n")[0].strip()
    yield from _BEARER.findall(text)


def _digest(secret: str) -> str:
    return f"<secret:{hashlib.sha256(secret.encode(errors='backslashreplace')).hexdigest()[:8]}>"


class Secrets:
    """Knows the contract's fakes, and so what else is a secret."""

    def __init__(self, contract: Any, environments: Iterable[Mapping[str, str]] = ()) -> None:
        self._contract = contract
        self._environment = [
            value
            for each in environments
            for name, value in each.items()
            if is_credential(name) or name.upper().endswith(("_TOKEN", "_KEY"))
        ]

    @cached_property
    def _fakes(self) -> set[str]:
        written = {text for text, _ in _strings(self._contract)}
        inside = {found for text in written if not text.isidentifier() for found in _named_in(text)}
        written |= inside
        return written | {match[2] for text in written if (match := _SCHEME.fullmatch(text))} | _MISTAKES

    def knowing(self, fakes: Any) -> "Secrets":
        wider = copy.copy(self)
        wider._fakes = self._fakes | Secrets(fakes)._fakes
        return wider

    def secret_in(self, credential: str) -> list[str]:
        """The parts of a credential that the contract does not hold."""
        if credential in self._fakes or credential.startswith("<secret:"):
            return []
        match = _SCHEME.fullmatch(credential)
        if match and match[1].lower() == "basic":
            try:
                pair = base64.b64decode(match[2], validate=True).decode().split(":", 1)
            except ValueError:
                return [match[2]]
            unknown = [part for part in pair if part not in self._fakes]
            return [match[2], *unknown[-1:]] if unknown else []
        if match:
            return [] if match[2] in self._fakes else [match[2]]
        # A doubled header or a cookie jar can be made of fakes alone.
        pieces = re.split(r"[,;] ", credential)
        inner = [piece.partition("=")[2] or piece for piece in pieces]
        if inner != [credential]:
            unknown = [each for piece in inner for each in self.secret_in(piece) if each.strip("=")]
            return [credential, *unknown] if unknown or credential.endswith("=") else []
        return [] if credential.strip().lower() in ("bearer", "basic") else [credential]

    def find(self, value: Any) -> set[str]:
        """The secrets in a value: in a credential's place, or named as one inside any text."""
        candidates = set(self._environment)
        for text, secret in _strings(value):
            candidates.update([text] if secret else _named_in(text))
        found: set[str] = set()
        for candidate in candidates:
            doubled = re.split(r", (?=(?:Bearer|Basic) )", candidate)
            found.update(secret for each in doubled for secret in self.secret_in(each))
        return found

    def masker(self, *values: Any) -> "Masker":
        return Masker(self.find(values))


class Masker:
    """Replaces a set of secrets, wherever they stand, by a short digest."""

    def __init__(self, secrets: set[str]) -> None:
        self._secrets = secrets
        self._spellings = {
            spelling: _digest(secret)
            for secret in secrets
            for raw in [secret.encode(errors="backslashreplace")]
            for spelling in (secret, quote(raw, safe=""), quote_plus(raw), jsontext.dumps(secret)[1:-1])
        }
        ordered = sorted(self._spellings, key=len, reverse=True)
        self._anywhere = re.compile("|".join(re.escape(s) for s in ordered if len(s) >= _SHORTEST) or "(?!)")
        self._in_place = re.compile("|".join(map(re.escape, ordered)) or "(?!)")
        short = "|".join(re.escape(each) for each in ordered if len(each) < _SHORTEST) or "(?!)"
        self._labelled = re.compile(rf"""([\w-]+)["']?\s*[:=]\s*["']?(?:Bearer )?({short})(?!\w)""")

    def text(self, text: str, *, secret: bool = False) -> str:
        if not self._secrets:
            return text
        pattern = self._in_place if secret else self._anywhere
        text = pattern.sub(lambda match: self._spellings[match[0]], text)
        return text if secret else self._labelled.sub(self._mask_labelled, text)

    def _mask_labelled(self, match: re.Match[str]) -> str:
        if not is_credential(match[1]) or (
            match[1] == "secret" and match.string[: match.start()].endswith("<")
        ):
            return match[0]
        return match[0].removesuffix(match[2]) + self._spellings[match[2]]

    def value(self, value: Any, *, secret: bool = False) -> Any:
        if not self._secrets or isinstance(value, Matcher):
            return value
        if isinstance(value, str):
            return self.text(value, secret=secret)
        if isinstance(value, bytes):
            return self.text(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if isinstance(value, dict):
            return {
                self.text(key): self.value(item, secret=is_credential(key) or (secret and key == "value"))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, secret=secret) for item in value]
        return value

    def difference(self, difference: Difference) -> Difference:
        secret = at_credential(difference.at)
        return Difference(
            self.text(difference.at),
            self.value(difference.expected, secret=secret),
            self.value(difference.actual, secret=secret),
            self.text(difference.note),
        )

    def verdict(self, verdict: Verdict) -> Verdict:
        if not self._secrets:
            return verdict
        return Verdict(
            verdict.status,
            self.text(verdict.message),
            tuple(map(self.difference, verdict.differences)),
            tuple(map(self.difference, verdict.accepted)),
            self.text(verdict.output),
            self.value(verdict.exchange),
        )


def at_credential(pointer: str) -> bool:
    return is_credential(next(key for key in reversed(split(pointer)) if not key.isdigit()))
