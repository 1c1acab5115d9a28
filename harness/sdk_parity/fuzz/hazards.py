"""For each type of value, the small values of that type that part real SDKs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ..model import jsontext, limits
from ..model.values import BigInt, Date, File, written
from .changes import Hazard, Rule

PATH_BREAKER = "a/b?c#d"
QUERY_BREAKER = "a+b&c=%"
NOT_TEXT = b"\x89\x00\xff\r\n\xc3"
SECOND_ORIGIN = "second-origin.test"

_ENCODING = ("a b", PATH_BREAKER, "a!'()*", QUERY_BREAKER, "a~,;:@")
_TEXT = ("é", "😀", "\u0085", "\ufeff", "\u2028", "\u00a0", " ", "٣", "ßİ")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_DATES = (
    "2026-01-02T03:04:05",
    "2026-01-02T03:04:05+05:30",
    "2026-01-02T03:04:05Z",
    "2026-01-02T03:04:05.678Z",
)
_TIES = ((1, 2), (1, 8), (1, 16), (3, 16), (1, 40), (17, 40), (1, 80), (199, 400))
_LONG_TEXT = 100_000
"""In wider characters, a longer text might be past the limit on a body."""
_STATUS_NAME = re.compile(r"(?i)status|state|phase")
_STATUS_WORDS = (
    *("pending", "queued", "running", "in_progress", "processing", "paused", "cancelling", "active", "ready"),
    *("completed", "complete", "succeeded", "success", "done", "finished", "incomplete", "requires_action"),
    *("failed", "failure", "error", "cancelled", "canceled", "expired", "timed_out", "timeout", "aborted"),
    *("stopped", "terminated", "rejected", "deleted"),
)
_URL = re.compile(r"https?://[^?#]+")


def hazard(kind: str, value: Any, rule: Rule = "") -> Hazard:
    return Hazard(kind, jsontext.dumps(written(value), spaced=True), value, rule)


def for_text(text: str) -> Iterator[Hazard]:
    yield hazard("falsy values", "")
    if _ISO_DATE.fullmatch(text):
        yield from (hazard("dates", each) for each in (*_DATES, "2026-13-45T00:00:00Z"))
        return
    yield from (hazard("encoding", each) for each in _ENCODING)
    yield hazard("encoding", "..", "dots")
    yield from (hazard("text", each) for each in _TEXT)
    yield Hazard("text", "a last newline", text + "\n")
    yield Hazard("text", "spaces around it", f" {text} ")
    yield Hazard("text", "U+FEFF and U+0085 around it", f"\ufeff{text}\u0085")
    yield Hazard("text", "in other letter case", text.swapcase())
    if len(text) > _LONG_TEXT:
        return
    yield Hazard("text", "astral characters, as many", "😀" * len(text))
    if re.search("[0-9]", text):
        yield Hazard("text", "with Arabic-Indic digits", re.sub("[0-9]", "٣", text))


def for_status(name: str, text: str) -> Iterator[Hazard]:
    """The words on which an SDK stops waiting or goes on, in the letter case of this one."""
    if _STATUS_NAME.search(name) or text.lower() in _STATUS_WORDS:
        spell = str.upper if text.isupper() else str.capitalize if text[:1].isupper() else str.lower
        yield from (hazard("status words", spell(word))._replace(family="status") for word in _STATUS_WORDS)


def for_url(url: str) -> Iterator[Hazard]:
    bare = url.rstrip("/")
    if url == bare:
        yield Hazard("base URL", "a trailing slash", f"{bare}/")
    else:
        yield Hazard("base URL", "no trailing slash", bare)
    yield Hazard("base URL", "a path prefix", f"{bare}/team/a")
    yield Hazard("base URL", "a path prefix and a trailing slash", f"{bare}/team/a/")


def is_url(value: Any) -> bool:
    return isinstance(value, str) and _URL.fullmatch(value) is not None


def for_integer(number: int, siblings: Sequence[int]) -> Iterator[Hazard]:
    yield hazard("falsy values", 0)
    yield from (hazard("numbers", each) for each in (-1, -7, 1, number + 1, 2**31, limits.SAFE_INTEGER))
    # Halves at the first, second or third decimal, alone and in a ratio with a neighbour.
    ties = {5, 25, 125, 199, 400, 2500}
    for other in siblings[:3]:
        ties |= {other * factor for factor in (8, 16, 400)}
        ties |= {other * top // bottom for top, bottom in _TIES if other * top % bottom == 0}
    yield from (hazard("rounding", each) for each in sorted(ties) if 0 < each <= limits.SAFE_INTEGER)


def for_float() -> Iterator[Hazard]:
    yield hazard("falsy values", 0.0)
    yield from (hazard("numbers", each) for each in (-0.0, -1.5, 1.0, 1e-7, 1e16))
    yield from (hazard("rounding", each) for each in (0.5, 2.5, -2.5, 0.25, 0.125, 0.425, 1.005))


def for_list(items: list[Any]) -> Iterator[Hazard]:
    yield hazard("falsy values", [])
    if len(items) > 1:
        yield Hazard("lists", "its first item alone", items[:1])
        yield Hazard("lists", "in reverse", items[::-1])
    elif items:
        yield Hazard("lists", "its item twice", items * 2)


def user_keys(members: dict[str, Any]) -> Iterator[Hazard]:
    """Keys that case conversion mangles, and keys that languages sort differently."""
    sample = next((value for value in members.values() if not isinstance(value, dict | list)), "x")
    for keys in (("a_b", "aB"), ("myKey", "_id"), ("～", "😀"), ("b", "10", "9")):
        yield Hazard("user keys", f"with the keys {', '.join(keys)}", members | dict.fromkeys(keys, sample))


def _for_file(file: File) -> Iterator[Hazard]:
    yield Hazard("uploads", "with no name", replace(file, name=None, stream=False))
    for name in ("é ü.csv", "dir/a.csv"):
        yield Hazard("uploads", f"named {name}", replace(file, name=name, stream=False))
    yield Hazard("uploads", "empty", replace(file, content=b""))
    yield Hazard("uploads", "with bytes that are not text", replace(file, content=NOT_TEXT))
    if file.name:
        yield Hazard(
            "uploads", "in memory" if file.stream else "as a stream", replace(file, stream=not file.stream)
        )


def for_value(value: Any, siblings: Sequence[int] = ()) -> Iterator[Hazard]:
    """The hazards of the value's own type, whether it is an argument or a reply's field."""
    match value:
        case bool():
            yield hazard("falsy values" if value else "booleans", not value)
        case str():
            yield from for_text(value)
        case int():
            yield from for_integer(value, siblings)
        case float() | Decimal():
            yield from for_float()
        case list():
            yield from for_list(value)
        case bytes():
            yield from (hazard("falsy values", b""), hazard("encoding", b"\x00\xfb\xff"))
        case Date(text):
            days = ("2024-02-29", "1969-12-31")
            yield from (hazard("dates", Date.parse(each)) for each in (days if len(text) == 10 else _DATES))
        case BigInt():
            yield from (hazard("numbers", BigInt(each)) for each in (0, 2**53 + 1, 2**63 - 1))
        case File():
            yield from _for_file(value)


def walk(value: Any, place: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], Any, list[int]]]:
    """Every value below this one, with its place and the integers beside it. Two items stand for a list."""
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    pairs = list(members)[: 2 if isinstance(value, list) and len(place) > 1 else None]
    for key, item in pairs:
        siblings = [other for name, other in pairs if type(other) is int and other > 0 and name != key]
        yield (*place, key), item, siblings
        yield from walk(item, (*place, key))
