"""Tells where a credential stands: by its name, its place, its look, or the way that a text gives it."""

import base64
import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any
from urllib.parse import unquote

from ..model.names import snake
from ..model.pointer import split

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
# These names mostly hold data. They hold a credential where the value looks like one.
_AMBIGUOUS = re.compile(r"(key|token|pass|appid)$")
_BARE = frozenset({"key", "pass", "appid"})
_OPAQUE = re.compile(r"(?=.*[0-9A-Z])[\w-]{16,}")
# What issuers put before a key so that it can be known anywhere, a signed web token, and a private key.
_ISSUED = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2}))(?:"
    r"(?:[spr]k[_-]|AIza|A[KS]IA|gh[oprsu]_|xox[abp]-|glpat-|(?:npm|hf|whsec)_"
    r"|[A-Za-z]{1,12}[_-](?:live|secret|sk|pat)[_-])(?=[\w-]{0,64}[0-9A-Z])[\w-]{12,}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"
    r"|(?<=PRIVATE KEY-----)[^-]{32,}",
    re.ASCII,
)
_TOKEN = re.compile(r"[\w.~+/=:-]{16,}", re.ASCII)
_LETTERS_AND_DIGITS = re.compile(r"(?:[a-z]+[_-])*([A-Za-z0-9]{32,})")
_DIGEST_LENGTHS = (43, 86)
"""Those of SHA-256 and SHA-512 in base64 with no padding."""
_SWITCH = re.compile(r"[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])|[a-z](?=[A-Z])")
_NOT_A_CREDENTIAL = re.compile(r"(page|next|continuation|idempotency|cursor|sync)_?(token|key)$")
# `name: value`, `name=value` and their quoted forms, in printed text.
_NAMED = re.compile(
    r"""(?<![\w-])(_?[A-Za-z][\w-]{1,63})(\\?["']?\]?(?:\s*(?:=>|[:=])|(?<=["']),)\s*b?)"""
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
PLAIN_WORD = re.compile(r"[A-Za-z][a-z_]{0,19}")
_LONGEST_WORD = 20
_ENCODED = ("base64", "$bytes")


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", snake(re.sub(r"\W+", "_", name)).lower()).strip("_")


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    words = _words(name)
    return bool(_CREDENTIAL.search(words)) and not _NOT_A_CREDENTIAL.search(words)


def holds_secret(inside: bool, name: str) -> bool:
    """Whether a member is in a credential's place, given whether its object is."""
    return is_credential(name) or (inside and not _DESCRIPTIVE.search(_words(name)))


def _looks_random(text: str) -> bool:
    """One long word that often switches between digits, small letters and capitals, as no name does."""
    return bool(_TOKEN.fullmatch(text)) and len(_SWITCH.findall(text)) >= max(len(text) // 6, 3)


def _looks_like_a_key(name: str, value: Any, parent: str = "") -> bool:
    """Less is asked of the value where the name hints at a key, and in a header or a query."""
    if not isinstance(value, str) or len(value) < 16 or _NOT_A_CREDENTIAL.search(words := _words(name)):
        return False
    if parent == "query" and words in _BARE:
        return bool(_OPAQUE.fullmatch(value))
    if parent in ("query", "headers") and words not in _BARE and _AMBIGUOUS.search(words):
        return _looks_random(value)
    # Ids and signatures are written in one case, or have the length of a digest.
    match = _LETTERS_AND_DIGITS.fullmatch(value)
    word = match[1] if match and (parent in ("query", "headers") or _AMBIGUOUS.search(words)) else ""
    return (
        word not in (word.lower(), word.upper()) and len(word) not in _DIGEST_LENGTHS and _looks_random(word)
    )


def is_secret_variable(name: str) -> bool:
    return is_credential(name) or name.upper().endswith(("_TOKEN", "_KEY"))


def in_variable(name: str, value: str) -> Iterator[str]:
    """The credentials in a variable that was not set for the harness, whose value may be anything."""
    yield from named_in(value)
    if value.startswith(("/", "./", "~/")) and not _looks_random(value):
        return
    if _looks_random(value) or (is_secret_variable(name) and (len(value) > 11 or not value.isalpha())):
        yield value
        yield from (line for line in value.splitlines() if _looks_random(line))


def decoded(name: str, value: Any) -> bytes | None:
    """The bytes that a member holds in base64, if it does."""
    if name in _ENCODED and isinstance(value, str):
        with contextlib.suppress(ValueError):
            return base64.b64decode(value, validate=True)
    return None


def strings_in(value: Any, secret: bool = False, parent: str = "") -> Iterator[tuple[str, bool]]:
    """Each string in a value, and whether it is in a credential's place."""
    if isinstance(value, str):
        yield value, secret
    elif isinstance(value, bytes):
        yield value.decode(errors="surrogateescape"), secret
    elif isinstance(value, dict):
        for key, item in value.items():
            held = holds_secret(secret, key) or _looks_like_a_key(key, item, parent)
            if len(key) > _LONGEST_WORD:
                yield key, False
            yield from strings_in(decoded(key, item) or item, held, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item, secret)


def named_in(text: str) -> Iterator[str]:
    """What a text gives as a credential, in any of the ways that programs print one."""
    yield from _ISSUED.findall(text)
    for match in _NAMED.finditer(text):
        value = match[3] or match[4] or match[5]
        if is_credential(match[1]) or _looks_like_a_key(match[1], value):
            yield value
            if "cookie" in match[1].lower() and match[5]:
                yield text[match.end() :].partition("\n")[0].strip()
    yield from _BEARER.findall(text)
    yield from (value for value in _IN_WORDS.findall(text) if not PLAIN_WORD.fullmatch(value))
    yield from (each for value in _IN_A_URL.findall(text) for each in (value, unquote(value)))
    yield from (v for name, v in _IN_A_QUERY.findall(text) if _looks_like_a_key(name, v, "query"))
    yield from (value for name, value in _IN_A_PART.findall(text) if is_credential(name))
    for name, *contents in _IN_AN_ELEMENT.findall(text):
        if is_credential(name):
            yield "".join(contents).strip()
    for name, group in _IN_A_GROUP.findall(text):
        if is_credential(name) and group.startswith("["):
            yield from _QUOTED.findall(group)
        elif is_credential(name):
            members = _NAMED.findall(group)
            yield from (a or b for key, _, a, b, _ in members if (a or b) and holds_secret(True, key))


def at_credential(pointer: str) -> bool:
    return reduce(holds_secret, split(pointer), False)
