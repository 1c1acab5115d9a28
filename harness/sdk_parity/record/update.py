"""Rewrites as little of an old expectation as it can, and says what changed."""

from collections.abc import Iterator
from typing import Any

from ..judge.compare import equal, item_at
from ..model import jsontext
from ..model.case import BODY_KINDS, Case
from ..model.pointer import child, covers
from ..model.values import ABSENT, Matcher, marker
from ..model.verdict import Difference

# Keys that say one thing between them, and so change together.
_REQUEST_PARTS = [("method",), ("base", "path", "query"), ("headers",), BODY_KINDS]
_MARKS = ("jitter", "fresh", "also")
_RESULT = ("result", "result_from")


def patched(old: dict[str, Any], new: dict[str, Any], failing: list[str]) -> dict[str, Any]:
    """The old expectation, with only the parts that have a failing place taken from the new one."""
    if '"$same"' in jsontext.dumps(new) and '"$same"' not in jsontext.dumps(old):
        return new  # A label ties places together, failing or not.
    olds, news = _requests(old), _requests(new)
    if olds and len(olds) == len(news) and not any(map(marker, (*olds, *news))):
        pairs = enumerate(zip(olds, news, strict=True))
        requests = [_take(*pair, f"/wire/{index}", _REQUEST_PARTS, failing) for index, pair in pairs]
        new = new | {"wire": requests if isinstance(old["wire"], list) else requests[0]}
    parts = [("wire",), ("error",), _RESULT, ("waits_ms",)]
    if len(olds) != len(news):
        parts.append(("wire", "waits_ms"))
    if ("error" in old) != ("error" in new):
        parts.append(("error", *_RESULT))
    merged = _take(old, new, "", parts, failing)
    return {key: value for key, value in merged.items() if key not in _MARKS} | _marks(
        old, new, merged, failing
    )


def _marks(
    old: dict[str, Any], new: dict[str, Any], merged: dict[str, Any], failing: list[str]
) -> dict[str, Any]:
    """What is said of places stays for those that still hold, and is added for those that were rewritten."""

    def is_stale(at: str) -> bool:
        return any(covers(place, at) or covers(at, place) for place in failing)

    def kept(key: str) -> list[tuple[str, dict[str, Any]]]:
        olds = [(at, old) for at in old.get(key, ()) if not is_stale(at)]
        return olds + [(at, new) for at in new.get(key, ()) if is_stale(at)]

    spans = '"$between"' in jsontext.dumps(merged)
    marks = {
        "jitter": spans
        and (old.get("jitter") or (new.get("jitter") and merged.get("waits_ms") == new.get("waits_ms"))),
        "fresh": [at for at, _ in kept("fresh")],
        "also": {at: source["also"][at] for at, source in kept("also")},
    }
    return {key: value for key, value in marks.items() if value}


def _requests(expect: dict[str, Any]) -> list[Any]:
    wire = expect.get("wire", [])
    return wire if isinstance(wire, list) else [wire]


def _take(
    old: dict[str, Any], new: dict[str, Any], at: str, parts: list[tuple[str, ...]], failing: list[str]
) -> dict[str, Any]:
    stale: set[str] = set()
    for keys in parts:
        if any(covers(f"{at}/{key}", place) for key in keys for place in failing):
            stale.update(keys)
    kept = {key: value for key, value in old.items() if key in new or key not in stale}
    return kept | {key: value for key, value in new.items() if key in stale}


def changes(old: Case, new: Case) -> Iterator[Difference]:
    for name in ("wire", "error", "result", "waits_ms"):
        yield from _changes(getattr(old.expect, name), getattr(new.expect, name), f"/{name}")


def _changes(old: Any, new: Any, at: str) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key, ABSENT), new.get(key, ABSENT), child(at, key))
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            yield from _changes(item_at(old, index), item_at(new, index), f"{at}/{index}")
    elif old != new if isinstance(old, Matcher) else not equal(old, new):
        yield Difference(at, old, new)
