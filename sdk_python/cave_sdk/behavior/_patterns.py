"""ECMAScript patterns: matching them, and proposing text for them."""

import functools
import math
import re
import string
from dataclasses import dataclass
from typing import Any

from ._deadline import match_in_time
from ._random import Random

MAX_LENGTH = 65536
_FRIENDLY = string.ascii_lowercase + string.ascii_uppercase + string.digits
_OTHERS = string.punctuation + " \t\n\réÉαЖ中あアא٣€😀"
_ESCAPE = r"\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[dD][89abAB]..\\u....|u....|x..|c.|.)"
_TOKEN = re.compile(rf"\[(?:\\.|[^\]\\])*\]|{_ESCAPE}|\(\?(?:<?[=!]|<[^>]*>|.)|\{{[0-9,]+\}}|.", re.DOTALL)
_CODE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")
_SURROGATE = re.compile("[\ud800-\udfff]")
_REPEATS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
_CLASS_TOKEN = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_CLASS_ESCAPE = re.compile(r"\\[dDsSwWpP]")
_NEEDLESS_ESCAPE = re.compile(r"\\[^A-Za-z0-9^$\\.*+?()\[\]{}|/]", re.DOTALL)
_BOUNDS = re.compile(r"\{[0-9]+(,[0-9]*)?\}")


@dataclass
class _Term:
    """One character's pattern, or a group's alternatives, and how often it comes."""

    body: "str | list[list[_Term]]"
    low: float = 1
    high: float = 1


def modernized(pattern: str) -> str:
    """Respells what only the `u` flag forbids: `\\@`, a lone brace or bracket, and the dash in `[\\w-.]`.

    An escaped letter that means nothing stays an error, since `\\Z` is not meant as `Z`.
    """
    return "".join(map(_modern_token, _TOKEN.findall(pattern)))


def _modern_token(token: str) -> str:
    if token[0] == "[" and len(token) > 1:
        return f"[{_modern_class(_CLASS_TOKEN.findall(token[1:-1]))}]"
    if token in ("}", "]") or (token[0] == "{" and not _BOUNDS.fullmatch(token)):
        return re.sub(r"[{}\]]", r"\\\g<0>", token)
    return token[1] if _NEEDLESS_ESCAPE.fullmatch(token) else token


def _modern_class(tokens: list[str]) -> str:
    def respelled(at: int, token: str) -> str:
        if token == "-" and any(map(_CLASS_ESCAPE.match, tokens[max(at - 1, 0) : at + 2])):
            return r"\-"
        return token[1] if token != r"\-" and _NEEDLESS_ESCAPE.fullmatch(token) else token

    return "".join(respelled(at, token) for at, token in enumerate(tokens))


def is_pattern(value: object) -> bool:
    if not isinstance(value, str) or _compile(value) is None:
        return False
    # Inline flags and repeated group names work in some releases of Node only.
    groups = [token for token in _TOKEN.findall(value) if token.startswith("(?")]
    names = [token for token in groups if token not in ("(?:", *_LOOKAROUNDS)]
    return all(name.startswith("(?<") for name in names) and len(set(names)) == len(names)


def matches(pattern: str, text: str) -> bool:
    text = _SURROGATE.sub("\ufffd", text)
    found = match_in_time(pattern, text)
    return _compile(pattern).find(text) is not None if found is None else found


def propose_text(pattern: str, length: int, random: Random) -> str:
    """Text of about `length` that may match. Lookarounds and backreferences are left to chance."""
    options = _parse(_TOKEN.findall(pattern)[::-1])
    shortest = _Writer(random, 0).write(options)
    return _Writer(random, length - len(shortest)).write(options)


@functools.lru_cache(maxsize=1024)
def _compile(pattern: str) -> Any:
    import regress

    try:
        return regress.Regex(pattern, "u")
    except regress.RegressError:
        return None


def _parse(tokens: list[str]) -> list[list[_Term]]:
    """Takes tokens off the end of the list, up to the `)` that closes the group."""
    options: list[list[_Term]] = [[]]
    while tokens and (token := tokens.pop()) != ")":
        if token == "|":
            options.append([])
        elif token in _REPEATS or token[0] == "{":
            term, bounds = options[-1][-1], token[1:-1].split(",")
            term.low, term.high = _REPEATS.get(token) or (float(bounds[0]), float(bounds[-1] or "inf"))
            if tokens[-1:] == ["?"]:
                tokens.pop()
        elif token[0] == "(":
            group = _parse(tokens)
            options[-1].append(_Term([[]] if token in _LOOKAROUNDS else group))
        else:
            options[-1].append(_Term([[]] if re.match(r"[$^]|\\[bBk1-9]", token) else token))
    return options


@functools.lru_cache(maxsize=1024)
def _characters(atom: str) -> tuple[list[str], list[str]]:
    """The letters and digits that match, and all the known characters that do."""
    codes = [int("".join(groups), 16) for groups in _CODE.findall(atom)]
    named = "".join(chr(code) for code in codes if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF)
    found = [char for char in dict.fromkeys(_FRIENDLY + _OTHERS + atom + named) if matches(f"^{atom}$", char)]
    return [char for char in found if char in _FRIENDLY], found


class _Writer:
    def __init__(self, random: Random, spare: int) -> None:
        self._random = random
        self._spare = spare
        self._fuel = 2 * MAX_LENGTH
        self._is_friendly = random.below(4) > 0

    def write(self, options: list[list[_Term]]) -> str:
        return "".join(self._repeat(term) for term in options[self._random.below(len(options))])

    def _repeat(self, term: _Term) -> str:
        pieces: list[str] = []
        while self._fuel > 0 and len(pieces) < term.low:
            pieces.append(self._once(term))
        while self._fuel > 0 and len(pieces) < term.high and self._spare > 0:
            spare, self._spare = self._spare, 0
            pieces.append(self._once(term))
            self._spare = spare - max(len(pieces[-1]), 1)
        return "".join(pieces)

    def _once(self, term: _Term) -> str:
        self._fuel -= 1
        if not isinstance(term.body, str):
            return self.write(term.body)
        friendly, found = _characters(term.body)
        pool = friendly if friendly and self._is_friendly else found
        return pool[self._random.below(len(pool))] if pool else ""
