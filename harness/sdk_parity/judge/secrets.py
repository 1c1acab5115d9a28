"""Masks credentials that are not the contract's own fakes."""

import base64
import contextlib
import copy
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, reduce
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ..model import jsontext
from ..model.names import snake
from ..model.pointer import child, split
from ..model.values import Matcher, to_base64
from ..model.verdict import Difference, Verdict

_CREDENTIAL = re.compile(
    r"(^|_)(authorization|auth|cookies?|secrets?|passwords?|passwd|pwd|passphrase|credentials?|jwt|bearer"
    r"|(api|access|secret|private|auth|subscription|upstream|license|master|admin|client|app|application"
    r"|account|service|signing|functions)_?keys?"
    r"|(api|access|auth|bearer|refresh|session|security|id|oauth|private|secret|client|user|bot|app)_?token"
    r"|(client|api|app)secret)"
    r"(_?\d|_(confirm|confirmation|again|repeat|new|old|value|string|text|plain|plaintext|hash|data|json"
    r"|pem|b64|base64|header))?$|^(x_(\w+_)?)?token$"
)
# Members that say what a credential is for, as in {"auth": {"type": "basic", "user": "ann", "pass": …}}.
_DESCRIPTIVE = re.compile(
    r"(^|_)(type|kind|method|mode|scheme|provider|name|filename|user|username|login|email|id|url|uri|host"
    r"|domain|path|region|scopes?|roles?|status|state|version|algorithm|alg|label|description|at|expires)$"
)
# A bare `key` is mostly data. It is a credential where the value looks like one: more readily in a query.
_AMBIGUOUS = frozenset({"key", "pass", "appid"})
_ISSUED = re.compile(r"([spr]k[_-]|AIza|AKIA|gh[opsu]_|xox[abp]-|glpat-)[\w-]{12,}")
_OPAQUE = re.compile(r"(?=.*[0-9A-Z])[\w-]{16,}")
_NOT_A_CREDENTIAL = re.compile(r"(page|next|continuation|idempotency|cursor|sync)_?(token|key)$")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest|apikey|api-key|key|bot) +(.*)", re.DOTALL)
# `name: value`, `name=value` and their quoted forms, in printed text.
_NAMED = re.compile(
    r"""(?<![\w-])([A-Za-z][\w-]{1,63})(\\?["']?\]?(?:\s*(?:=>|[:=])|(?<=["']),)\s*b?)"""
    r"""(?=\\?"([^"\\\n]+)|'([^'\n]+)|((?i:(?:bearer|basic|token) +)?[^\s"',;&{}()\[\]]+))"""
)
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]{8,})")
_IN_WORDS = re.compile(
    r"(?i)\b(?:(?:api|access|secret|private|license) key|(?:api|access|auth|refresh|session) token)"
    r"""(?: provided| used| is)?\s*[:=]\s*["']?(?!Bearer )([^\s"',;]*[^\s"',;.])"""
)
_IN_A_GROUP = re.compile(
    r"""(?<![\w-])([A-Za-z][\w-]{1,63})["']?\s*[:=]\s*(\{[^{}]{1,4096}|\[[^][{}]{1,4096})"""
)
_QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
_IN_A_URL = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_IN_A_QUERY = re.compile(r"[?&](\w+)=([\w-]+)")
_IN_AN_ELEMENT = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)(?:\s[^<>]*)?>\s*+(?:<!\[CDATA\[([^]]+)|([^<]++)(?=</))")
_IN_A_PART = re.compile(r'; name="([^"\r\n]+)"[^\r\n]{0,300}+\r\n(?:[^\r\n]{1,300}+\r\n)?\r\n([^\r\n]+)')
_COOKIE = re.compile(r'[\w.-]+="?([^\s;"]*)"?(?=;|$)')
_WORD = re.compile(r"[A-Za-z][a-z_]{0,19}")
_ENCODED = ("base64", "$bytes")
_MISTAKES = frozenset({"", "None", "null", "undefined", "true", "false", "True", "False"})
_SHORTEST = 6
"""A shorter secret is masked only in a credential's place: elsewhere it would match ordinary words."""


def _words(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", snake(re.sub(r"\W+", "_", name)).lower()).strip("_")


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    words = _words(name)
    return bool(_CREDENTIAL.search(words)) and not _NOT_A_CREDENTIAL.search(words)


def _holds_secret(inside: bool, name: str) -> bool:
    """Whether a member is in a credential's place, given whether its object is."""
    return is_credential(name) or (inside and not _DESCRIPTIVE.search(_words(name)))


def _looks_like_a_key(name: str, value: Any, *, in_query: bool) -> bool:
    if not isinstance(value, str) or name.lower() not in _AMBIGUOUS:
        return False
    return bool(_ISSUED.fullmatch(value) or (in_query and _OPAQUE.fullmatch(value)))


def _content(name: str, value: Any) -> bytes | None:
    """The bytes that a member holds in base64, if it does."""
    if name in _ENCODED and isinstance(value, str):
        with contextlib.suppress(ValueError):
            return base64.b64decode(value, validate=True)
    return None


def _strings(value: Any, secret: bool = False, parent: str = "") -> Iterator[tuple[str, bool]]:
    """Each string in a value, and whether it is in a credential's place."""
    if isinstance(value, str):
        yield value, secret
    elif isinstance(value, bytes):
        yield value.decode(errors="surrogateescape"), secret
    elif isinstance(value, dict):
        for key, item in value.items():
            held = _holds_secret(secret, key) or _looks_like_a_key(key, item, in_query=parent == "query")
            yield from _strings(_content(key, item) or item, held, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, secret)


def _named_in(text: str) -> Iterator[str]:
    """What a text gives as a credential, in any of the ways that programs print one."""
    for match in _NAMED.finditer(text):
        value = match[3] or match[4] or match[5]
        if is_credential(match[1]) or _looks_like_a_key(match[1], value, in_query=False):
            yield value
            if "cookie" in match[1].lower() and match[5]:
                yield text[match.end() :].partition("\n")[0].strip()
    yield from _BEARER.findall(text)
    yield from (value for value in _IN_WORDS.findall(text) if not _WORD.fullmatch(value))
    yield from (each for value in _IN_A_URL.findall(text) for each in (value, unquote(value)))
    yield from (v for name, v in _IN_A_QUERY.findall(text) if _looks_like_a_key(name, v, in_query=True))
    yield from (value for name, value in _IN_A_PART.findall(text) if is_credential(name))
    for name, *contents in _IN_AN_ELEMENT.findall(text):
        if is_credential(name):
            yield "".join(contents).strip()
    for name, group in _IN_A_GROUP.findall(text):
        if is_credential(name) and group.startswith("["):
            yield from _QUOTED.findall(group)
        elif is_credential(name):
            members = _NAMED.findall(group)
            yield from (a or b for key, _, a, b, _ in members if (a or b) and _holds_secret(True, key))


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
        written |= {
            each for text in written if (cookie := _COOKIE.match(text)) for each in cookie.group(0, 1)
        }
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
        for text, secret in _strings(value):
            candidates.update([text] if secret else _named_in(text))
        found: set[str] = set()
        for candidate in candidates:
            doubled = re.split(r", (?=(?:Bearer|Basic) )", candidate)
            found.update(secret for each in doubled for secret in self.secret_in(each))
        return found

    def masker(self, *values: Any) -> "Masker":
        return Masker(self.find([values, {"secrets": self._environment}]))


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
        for secret in secrets:
            if len(secret) >= _SHORTEST:
                self._spellings.setdefault(
                    to_base64(secret.encode(errors="backslashreplace")), _digest(secret)
                )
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
            masked = self.text(value.decode(errors="surrogateescape"), secret=secret)
            return masked.encode(errors="surrogateescape")
        if isinstance(value, dict):
            return {
                self.key(key): self.member(key, item, secret=_holds_secret(secret, key))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, secret=secret) for item in value]
        return value

    def key(self, key: str) -> str:
        """A plain word stays: a stand-in such as "secret" or "result" must not rename a field."""
        return key if _WORD.fullmatch(key) else self.text(key)

    def member(self, key: str, value: Any, *, secret: bool) -> Any:
        content = _content(key, value) if self._secrets else None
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
    return reduce(_holds_secret, split(pointer), False)
