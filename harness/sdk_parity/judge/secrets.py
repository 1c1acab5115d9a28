"""Masks credentials that are not the contract's own fakes."""

import base64
import copy
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ..model import jsontext
from ..model.pointer import child, split
from ..model.values import Matcher, to_base64
from ..model.verdict import Difference, Verdict
from .credentials import (
    PLAIN_WORD,
    at_credential,
    decoded,
    holds_secret,
    in_variable,
    is_credential,
    is_secret_variable,
    named_in,
    strings_in,
)

_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest|apikey|api-key|key|bot) +(.*)", re.DOTALL)
_COOKIE = re.compile(r'[\w.-]+="?([^\s;"]*)"?(?=;|$)')
_MISTAKES = frozenset({"", "None", "null", "undefined", "true", "false", "True", "False"})
_LONG = 16
_SHORTEST = 6
"""A shorter secret is masked only in a credential's place: elsewhere it would match ordinary words."""


def _digest(secret: str) -> str:
    return f"<secret:{hashlib.sha256(secret.encode(errors='backslashreplace')).hexdigest()[:8]}>"


class Secrets:
    """Knows the contract's fakes, and so what else is a secret."""

    def __init__(
        self,
        contract: Any,
        environments: Iterable[Mapping[str, str]] = (),
        around: Iterable[tuple[str, str]] = (),
    ) -> None:
        """`environments` are set for the SDKs. `around` are the variables that they might find."""
        self._contract = contract
        given = [variable for each in environments for variable in each.items()]
        self._given = [value for name, value in given if is_secret_variable(name)]
        self._around = {found for variable in (*given, *around) for found in in_variable(*variable)}

    @cached_property
    def _from_variables(self) -> frozenset[str]:
        around = [each for each in self._around if len(each) >= _SHORTEST and each not in self._written]
        return frozenset([*self.find({"secrets": self._given}), *around])

    @cached_property
    def _fakes(self) -> set[str]:
        written = {text for text, _ in strings_in(self._contract)}
        written |= {
            each for text in written if (cookie := _COOKIE.match(text)) for each in cookie.group(0, 1)
        }
        inside = {found for text in written if not PLAIN_WORD.fullmatch(text) for found in named_in(text)}
        written |= inside
        return written | {match[2] for text in written if (match := _SCHEME.fullmatch(text))} | _MISTAKES

    @cached_property
    def _written(self) -> str:
        text = "\0".join(self._fakes)
        return text + unquote(text)

    def knowing(self, fakes: Any) -> "Secrets":
        wider = copy.copy(self)
        wider._written, wider._from_variables = self._written, self._from_variables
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
        pieces = [piece for piece in re.split(r", |; ?", credential) if piece not in self._fakes]
        if not pieces:
            return []
        inner = [piece.partition("=")[2] or piece for piece in pieces]
        if inner != [credential]:
            unknown = [each for piece in inner for each in self.secret_in(piece) if each.strip("=")]
            return [credential, *unknown] if unknown or credential.endswith("=") else []
        return [] if credential.strip().lower() in ("bearer", "basic") else [credential]

    def find(self, value: Any) -> set[str]:
        """The secrets in a value: in a credential's place, or named as one inside any text."""
        candidates: set[str] = set()
        for text, secret in strings_in(value):
            if text not in self._fakes:
                candidates.update([text] if secret else named_in(text))
        found: set[str] = set()
        for candidate in candidates:
            doubled = re.split(r", (?=(?:Bearer|Basic) )", candidate)
            found.update(secret for each in doubled for secret in self.secret_in(each))
        # An SDK may cut a long word out of the contract's text, as it does a cursor out of a link.
        return {secret for secret in found if len(secret) < _LONG or secret not in self._written}

    def masker(self, *values: Any) -> "Masker":
        return _masker(self._from_variables | self.find(values))


@lru_cache(maxsize=64)
def _masker(secrets: frozenset[str]) -> "Masker":
    return Masker(secrets)


class Masker:
    """Replaces a set of secrets, wherever they stand, by a short digest."""

    def __init__(self, secrets: Collection[str]) -> None:
        self._secrets = secrets
        self._spellings = {
            spelling: _digest(secret)
            for secret in secrets
            for raw in [secret.encode(errors="backslashreplace")]
            for spelling in (secret, quote(raw, safe=""), quote_plus(raw), jsontext.dumps(secret)[1:-1])
        }
        for secret in secrets:
            if len(secret) >= _SHORTEST:
                self._spellings.setdefault(
                    to_base64(secret.encode(errors="backslashreplace")), _digest(secret)
                )
        ordered = sorted(self._spellings, key=len, reverse=True)
        self._anywhere = re.compile("|".join(re.escape(s) for s in ordered if len(s) >= _SHORTEST) or "(?!)")
        self._in_place = re.compile("|".join(map(re.escape, ordered)) or "(?!)")
        short = "|".join(re.escape(each) for each in ordered if len(each) < _SHORTEST) or "(?!)"
        self._labelled = re.compile(
            rf"""(?<![\w-])([\w-]++)["']?\s*[:=]\s*["']?(?:Bearer )?({short})(?!\w)"""
        )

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
            masked = self.text(value, secret=secret)
            return value if masked == value else masked
        if isinstance(value, bytes):
            masked = self.text(value.decode(errors="surrogateescape"), secret=secret)
            return masked.encode(errors="surrogateescape")
        if isinstance(value, dict):
            return {
                self.key(key): self.member(key, item, secret=holds_secret(secret, key))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, secret=secret) for item in value]
        return value

    def key(self, key: str) -> str:
        """A plain word stays: a stand-in such as "secret" or "result" must not rename a field."""
        return key if PLAIN_WORD.fullmatch(key) else self.text(key)

    def member(self, key: str, value: Any, *, secret: bool) -> Any:
        content = decoded(key, value) if self._secrets else None
        if content is None:
            return self.value(value, secret=secret)
        masked = self.value(content, secret=secret)
        return value if masked == content else to_base64(masked)

    def at(self, pointer: str, value: Any) -> Any:
        """The value, masked as it is at that place."""
        steps, secret = split(pointer), at_credential(pointer)
        if steps[0] == "wire" and len(steps) == 3 and isinstance(value, str):
            # A body that is not text is shown in base64, whichever kind was expected.
            value = self.member("base64", value, secret=secret)
        return self.member(steps[-1], value, secret=secret)

    def difference(self, difference: Difference) -> Difference:
        return Difference(
            reduce(child, map(self.key, split(difference.at)), ""),
            self.at(difference.at, difference.expected),
            self.at(difference.at, difference.actual),
            self.text(difference.note),
            difference.reason,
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
            verdict.stale,
        )
