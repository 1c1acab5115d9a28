"""Says what is wrong in one difference, in terms that hold in whichever method and request."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Literal, NamedTuple
from urllib.parse import unquote, unquote_plus

from ..model.case import Case
from ..model.pointer import leaves, split
from ..model.values import ABSENT, Date, Matcher, Span, Value
from ..model.verdict import Difference
from .compare import is_number

Reach = Literal["anywhere", "field", "unexplained", "outcome"]

_INSTANT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")
_AREAS = {"headers": "header", "query": "query", "form": "form", "result": "result", "error": "error"}
_BODIES = ("body", "body_keys", "parts", "text", "base64")
_FACTS = {
    "sent": "sends a request at another time",
    "proxy": "differs in its use of a proxy",
    "verified": "differs in checking certificates",
    "after_file": "orders fields and files differently",
    "timeout_ms": "has another time-out",
    "arguments": "differs in whether it changes its arguments",
    "$kind": "returns another kind of thing",
    "$mode": "mixes sync and async calls",
    "$dropped": "never awaits a coroutine",
    "$private": "keeps other data in private",
    "$key": "respells a key that it was given",
}


class Fault(NamedTuple):
    """All but `words`, `plain` and `degree` go into ids, which users store."""

    slug: str
    words: str
    """What follows the SDK's name in a summary."""
    area: str = ""
    name: str = ""
    """The field, if the fault is that field's own."""
    detail: str = ""
    reach: Reach = "anywhere"
    """How far it tells the cause. An `outcome` depends on what the SDK was given."""
    plain: bool = False
    """It is wrong whatever the other SDKs do."""
    degree: int = 0
    """For a lack of escaping: how much gets through. An SDK with a higher degree shows the lower ones too."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.slug, self.area, self.name, self.detail


def area_and_name(at: str) -> tuple[str, str]:
    """`/wire/1/body/users/0/age` is the `age` of a body."""
    steps = split(at)
    if steps[0] == "wire" and steps[2:]:
        steps = steps[2:]
    names = [step for step in steps[1:] if not step.isdecimal()]
    return "body" if steps[0] in _BODIES else _AREAS.get(steps[0], steps[0]), names[-1] if names else ""


def fault_of(case: Case, difference: Difference) -> Fault:
    at, expected, actual = difference[:3]
    area, name = area_and_name(at)
    if name == "$fresh":
        name = area_and_name(at.rpartition("/")[0])[1]
        return Fault("reused", f"keeps {_field(area, name)} from call to call", area, name, reach="field")
    if (fact := name if name.startswith("$") else area) in _FACTS:
        detail = "" if fact in ("$dropped", "$private", "$key", "after_file") else _brief(actual)
        return Fault(fact.strip("$"), _FACTS[fact], area, detail=detail)
    if area == "waits_ms":
        return Fault("waits", "waits for another time", area, name, reach="outcome")
    if area == "wire":
        return _request(case, difference)
    if at == "/error":
        return _error(expected, actual)
    if area == "path" and isinstance(expected, str) and isinstance(actual, str):
        return _path(case, expected, actual)
    if at == "/error/origin":
        source = {"sdk": "its own error", "library": "a library's error"}.get(str(actual), "a built-in error")
        return Fault(
            "error-origin",
            f"raises {source}",
            area,
            detail=str(actual),
            reach="outcome",
            plain=actual == "language",
        )
    if area in ("method", "base") or at == "/error/type":
        old, new = _brief(expected), _brief(actual)
        words = f"has {new} for {old} as {_field(area, name)}"
        return Fault(name or area, words, area, name, f"{old} {new}", "outcome" if name else "field")
    fault = _presence(area, name, expected, actual) or _value(area, name, expected, actual)
    # With no name to go by, nothing says that two methods share an unexplained fault.
    return fault._replace(detail=case.call) if fault.reach == "unexplained" and not name else fault


def _field(area: str, name: str) -> str:
    if not name:
        return f"the {area}"
    return f"the header {name}" if area == "header" else f"the {area} field {name}"


def _brief(value: Value) -> str:
    if isinstance(value, Matcher):
        return "what the others have" if value.kind == "$agree" else f"{value.kind} {value.operand}"
    return "nothing" if value is ABSENT else str(value)


def failure_before(case: Case, index: int) -> str:
    """How the request before this one failed, if it did."""
    position = case.reply_at(index - 1) if index else None
    if position is None:
        return ""
    reply = case.replies[position]
    if reply.fault:
        return f"a {reply.fault}"
    return "" if reply.status < 400 else "a 5xx" if reply.status >= 500 else f"a {reply.status}"


def _request(case: Case, difference: Difference) -> Fault:
    steps = split(difference.at)
    index = int(steps[1]) if steps[1:] else 0
    failure, missing = failure_before(case, index), difference.actual is ABSENT
    if not missing and difference.expected is not ABSENT:
        return Fault("requests", "sends other requests", detail=case.call, reach="outcome")
    if failure:
        slug, words = ("fewer-retries", "gives up sooner") if missing else ("more-retries", "retries more")
        return Fault(slug, f"{words} after {failure}", detail=failure, reach="outcome")
    if not index:
        slug, words = ("no-request", "sends no request") if missing else ("request", "sends a request")
        return Fault(slug, words, reach="outcome")
    request = difference.expected if missing else difference.actual
    verb = str(request.get("method", "")) if isinstance(request, dict) else ""
    slug, words = (
        ("missing-request", "leaves out a later") if missing else ("extra-request", "sends an extra")
    )
    return Fault(slug, f"{words} {verb} request".replace("  ", " "), detail=verb, reach="outcome")


def _error(expected: Value, actual: Value) -> Fault:
    if not isinstance(actual, dict):
        wanted = _brief(expected.get("type", "")) if isinstance(expected, dict) else ""
        return Fault("no-error", f"does not raise {wanted}".strip(), detail=wanted, reach="outcome")
    kind = str(actual.get("type"))
    return Fault("raises", f"raises {kind}", "error", kind, gist(str(actual.get("message", ""))), "outcome")


def gist(message: str, words: int = 3) -> str:
    """The first plain words of a message, without the names and numbers that vary from case to case."""
    line = re.sub(r"""(["'`]).*?\1""", "", message.partition("\n")[0])
    found = (word.rstrip(".,:") for word in line.split())
    plain = [word.lower().removesuffix("s") for word in found if re.fullmatch("[A-Za-z][a-z]*", word)]
    return " ".join(plain[:words])


def _path(case: Case, expected: str, actual: str) -> Fault:
    if fault := _path_escaping(expected, actual):
        return fault
    old, new = expected.split("/"), actual.split("/")
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    if not any(old + new):
        words = "adds a slash to" if len(new) > len(old) else "drops a slash from"
        where = "end" if expected.endswith("/") != actual.endswith("/") else "inside"
        return Fault("path-slash", f"{words} a path", "path", detail=f"{words} {where}", plain="//" in actual)
    was, now = unquote("/".join(old)), unquote("/".join(new))
    given = {str(value) for _, value in leaves([case.args, case.input]) if value != ""}
    if given.isdisjoint([was, now, *map(unquote, old + new)]) and not (
        was and now and _text("path", "", was, now)
    ):
        words = f"has /{now} for /{was}" if old and new else f"adds /{now}" if new else f"leaves out /{was}"
        return Fault("path", f"{words} in a path", "path", detail=f"{was} {now}", reach="field")
    unexplained = Fault("path-value", "has another value in a path", "path", reach="unexplained")
    return _text("path", "", was, now) or unexplained


def _path_escaping(expected: str, actual: str) -> Fault | None:
    def lacking(characters: str, degree: int, slug: str = "path-escaping") -> Fault:
        words = f"leaves {characters} unescaped in a path"
        return Fault(slug, words, "path", plain=degree > 2, degree=degree)

    meant, got = unquote(expected), unquote(actual)
    if meant == got:
        bare = "".join(sorted({each for each in actual if actual.count(each) > expected.count(each)}))
        if actual.count("%") >= expected.count("%"):
            return Fault("path-spelling", "escapes more of a path, or in another way", "path")
        if "/" in bare:
            return lacking("/", 3)
        return lacking(bare, 2) if bare.strip("!'()*~") else lacking(bare, 1, "path-marks")
    if re.search("%3F|%23", expected, re.IGNORECASE) and re.split("[?#]", meant)[0] == got:
        return lacking("/, ? and #" if "%2F" in expected.upper() else "? and #", 4)
    if meant == unquote_plus(actual):
        return Fault("path-plus", "sends + for a space in a path", "path", plain=True)
    if meant == unquote(got):
        return Fault("path-escaped-twice", "escapes a path twice", "path", plain=True)
    if got in (meant.rstrip(" "), meant.replace("\n", "")):  # As a URL parser does to what is not escaped.
        return Fault("path-white-space", "loses white space in a path", "path", plain=True, degree=1)
    return None


def _presence(area: str, name: str, expected: Value, actual: Value) -> Fault | None:
    if expected is not ABSENT and actual is not ABSENT:
        return None
    missing = actual is ABSENT
    if name and (expected is None or actual is None):
        slug, words = (
            ("null-left-out", "leaves out null fields") if missing else ("null", "has null for absent fields")
        )
        return Fault(slug, f"{words} in the {area}", area)
    slug, words = ("missing", "leaves out") if missing else ("extra", "adds")
    if area == "result" and not name:
        return Fault(f"{slug}-items", f"{words} items of the result", area, reach="outcome")
    return Fault(slug, f"{words} {_field(area, name)}", area, name, reach="field")


def _value(area: str, name: str, expected: Value, actual: Value) -> Fault:
    fault = _date(area, name, expected, actual)
    if isinstance(expected, str) and isinstance(actual, str):
        fault = fault or _text(area, name, expected, actual)
    elif is_number(expected) and is_number(actual):
        fault = _number(area, name, Decimal(str(expected)), Decimal(str(actual)))
    elif not isinstance(expected, Matcher | Span) and not isinstance(actual, Span):
        fault = fault or _type(area, name, expected, actual)
    words = f"has another value for {_field(area, name)}"
    return fault or Fault("wrong", words, area, name, reach="unexplained")


def _moment(value: Value) -> datetime | None:
    if isinstance(value, str) and _INSTANT.fullmatch(value):
        value = Date.parse(value)
    return value.moment if isinstance(value, Date) else None


def _date(area: str, name: str, expected: Value, actual: Value) -> Fault | None:
    old, new = _moment(expected), _moment(actual)
    if old is None or new is None:
        return None
    if old.tzinfo and not new.tzinfo:
        return Fault("no-time-zone", f"has a time with no zone in the {area}", area, plain=True)
    if new.tzinfo and not old.tzinfo:
        return Fault("time-zone", f"gives a zone to a time that has none in the {area}", area)
    if old == new and type(expected) is not type(actual):
        words = "strings for dates" if isinstance(actual, str) else "dates for strings"
        return Fault("date-type", f"has {words} in the {area}", area, detail=type(actual).__name__)
    if old == new:
        return Fault("date-spelling", f"spells the same instant another way in the {area}", area)
    if old.replace(microsecond=0) == new.replace(microsecond=0):
        return Fault("date-precision", f"has other fractions of a second in the {area}", area)
    return Fault("instant", f"has another instant for {_field(area, name)}", area, name, reach="unexplained")


def _text(area: str, name: str, expected: str, actual: str) -> Fault | None:
    if area in ("query", "form") and actual == unquote_plus(re.split("[&#]", expected)[0]):
        return Fault(
            f"{area}-escaping", f"leaves a value unescaped in the {area}", area, plain=True, degree=4
        )
    if expected.lower() == actual.lower() in ("true", "false"):
        return Fault("boolean-spelling", f"spells booleans another way in the {area}", area)
    if "" in (expected, actual):
        return None
    for slug, words, detail in _respellings(expected, actual):
        plain = slug in ("trimmed", "garbled")
        return Fault(slug, f"{words} {_field(area, name)}", area, name, detail, "field", plain)
    return None


def _respellings(expected: str, actual: str) -> Iterator[tuple[str, str, str]]:
    """The ways in which one text may have become the other, the most telling first."""
    blank = " \t\r\n\x85\xa0\u2028\ufeff"
    if expected.strip(blank) == actual.strip(blank):
        shorter = len(actual) < len(expected)
        yield ("trimmed", "trims", "") if shorter else ("untrimmed", "keeps white space around", "")
    if expected.casefold() == actual.casefold() or actual in (expected.lower(), expected.upper()):
        how = "lower" if actual == expected.lower() else "upper" if actual == expected.upper() else ""
        yield "letter-case", "changes the letter case of", how
    if expected in (unquote(actual), unquote_plus(actual)):
        yield "escaped", "escapes", ""
    if actual in (unquote(expected), unquote_plus(expected)):
        yield "unescaped", "unescapes", ""
    if "\ufffd" in actual or actual == expected.encode(errors="replace").decode("latin-1"):
        yield "garbled", "garbles the characters of", ""


def _number(area: str, name: str, expected: Decimal, actual: Decimal) -> Fault | None:
    if not expected.is_finite() or not actual.is_finite():
        return None
    if abs(expected) > 2**53 - 1 and float(expected) == float(actual):
        plain = expected != Decimal(float(expected))
        return Fault("large-number", f"has other digits of a large number in the {area}", area, plain=plain)
    if actual == expected * 1000 or expected == actual * 1000:
        return Fault("unit", f"has another unit for {_field(area, name)}", area, name, reach="field")
    return None


def _type_name(value: Value) -> str:
    names = {bool: "a boolean", str: "a string", list: "a list", dict: "an object", Date: "a date"}
    if value is None or is_number(value):
        return "null" if value is None else "a number"
    return names.get(type(value), type(value).__name__.lower())


def _type(area: str, name: str, expected: Value, actual: Value) -> Fault | None:
    old, new = _type_name(expected), _type_name(actual)
    if old == new:
        return None
    if str(expected).lower() == str(actual).lower():
        return Fault("type", f"has {new} for {old} in the {area}", area, detail=f"{old} {new}")
    if area in ("query", "form") and "a list" in (old, new):
        return Fault("list-spelling", f"spells a list another way in the {area}", area, detail=new)
    reach: Reach = "field" if name else "outcome"
    return Fault("type", f"has {new} for {old} as {_field(area, name)}", area, name, f"{old} {new}", reach)
