"""Tells ids, which are new on every run, from drift."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..judge.agreement import Split
from ..judge.compare import equal
from ..model.values import Matcher

KEPT, RENEWED = "(the same as in request 1)", "(not the same as in request 1)"


def is_id(runs: Sequence[Split]) -> bool:
    """Whether every SDK has a value of one type at this place, and another at another turn."""
    columns = [[run.values.get(sdk) for run in runs] for sdk in runs[0].values]
    varies = all(any(not equal(column[0], value) for value in column) for column in columns)
    return varies and len({type(column[0]) for column in columns}) == 1


def by_place(runs: Sequence[Sequence[Split]]) -> Iterator[list[Split]]:
    """For each split that every run shows: that split, as each run has it."""
    others = [{(split.at, is_renewal(split)): split for split in run} for run in runs[1:]]
    for split in runs[0]:
        key = split.at, is_renewal(split)
        if all(key in run for run in others):
            yield [split, *(run[key] for run in others)]


def lasting(runs: Sequence[Sequence[Split]]) -> list[Split]:
    """The splits of the first run that the other turns show again, and that are no ids."""
    return [each[0] for each in by_place(runs) if not is_id(each)]


def renewals(splits: Sequence[Split]) -> Iterator[Split]:
    """An id cannot be compared across SDKs, but whether each keeps its own on a retry can."""
    values = {split.at: split.values for split in splits}
    for at, second in values.items():
        if at.startswith("/wire/1/") and (first := values.get(in_first_request(at))):
            kept = {sdk: equal(first.get(sdk), value) for sdk, value in second.items()}
            if len(set(kept.values())) > 1:
                yield Split(at, {sdk: KEPT if same else RENEWED for sdk, same in kept.items()})


def in_first_request(at: str) -> str:
    """The place in the first request that matches this one in the second."""
    return at.replace("1", "0", 1)


def is_renewal(split: Split) -> bool:
    return all(value in (KEPT, RENEWED) for value in split.values.values())


def without_ids(first: Any, second: Any) -> Any:
    """The value with `$any` wherever another turn gave another, so that a report is the same every time."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: without_ids(item, second.get(key)) for key, item in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(without_ids, first, second))
    return first if equal(first, second) else Matcher("$any", True)


def exchanges_without_ids(
    first: dict[str, dict[str, Any]], second: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Each SDK's exchange. One that took another course at the other turn stays whole."""
    return {
        sdk: without_ids(exchange, second[sdk]) if _course(exchange) == _course(second[sdk]) else exchange
        for sdk, exchange in first.items()
    }


def _course(exchange: dict[str, Any]) -> tuple[int, str | None]:
    return len(exchange["wire"]), exchange.get("error", {}).get("type")
