"""Finds clock readings in values, and checks that the SDKs mean one moment by them."""

import itertools
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..judge.compare import is_number
from ..model.values import Date
from .samples import Samples, Unlike, varies

_READING = re.compile(
    r"(?P<iso>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?)"
    r"|(?P<basic>\d{8}T\d{6}Z)"
    r"|[A-Z][a-z]{2}, (?P<http>\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d)"
    r"|(?<![A-Za-z0-9.])(?P<epoch>\d{10}(?:\d{3}){0,3}(?:\.\d+)?)(?![A-Za-z0-9])"
)
_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_DAY = 86400
_YEAR = 400 * _DAY
"""With room for how far the runs set the clock ahead."""
_ROUNDING = 2
"""Seconds that a reading may be off, because it or a wait before it counts whole seconds."""


class _Clock(NamedTuple):
    """One reading, over the runs of one SDK."""

    form: str
    seconds: Sequence[float]


def _epoch(number: float) -> tuple[str, float]:
    form = next((name for name, unit in _UNITS.items() if 10**9 * unit <= number < 10**10 * unit), "")
    return form, float(number) / _UNITS[form] if form else 0


def _readings(value: Any) -> Iterator[tuple[str, float]]:
    if is_number(value):
        yield _epoch(value)
        return
    text = value.text if isinstance(value, Date) else value
    for match in _READING.finditer(text if isinstance(text, str) else ""):
        try:
            yield _parsed(match, native=isinstance(value, Date))
        except ValueError:
            continue


def _parsed(match: re.Match[str], *, native: bool) -> tuple[str, float]:
    if match["epoch"]:
        return _epoch(float(match["epoch"]))
    if match["http"]:
        moment = datetime.strptime(match["http"], "%d %b %Y %H:%M:%S")
        return "an HTTP date", moment.replace(tzinfo=UTC).timestamp()
    moment = datetime.fromisoformat(match[0])
    if match["basic"]:
        form = "a compact ISO time"
    elif len(match[0]) == 10:
        form = "an ISO time" if native else "a day"  # JavaScript has no type for a day.
    else:
        form = "an ISO time" if moment.tzinfo else "an ISO time with no offset"
    return form, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _clocks(runs: Sequence[Any]) -> list[_Clock] | None:
    """None if it cannot be told, as when random digits pass for a time in some runs."""
    rows = [list(_readings(value)) for value in runs]
    if len(set(map(len, rows))) > 1:
        return None
    clocks = []
    for column in zip(*rows, strict=True):
        forms, seconds = zip(*column, strict=True)
        spread = max(seconds) - min(seconds)
        follows = _DAY / 2 < spread < _YEAR or (0 < spread < _YEAR and abs(seconds[0] - time.time()) < _YEAR)
        if follows and forms[0] and not varies(forms):
            clocks.append(_Clock(forms[0], seconds))
    return clocks


def is_time(runs: Sequence[Any]) -> bool:
    """Whether one SDK's value changes with the clock and with nothing else."""
    rest = [_READING.sub("", value) for value in runs if isinstance(value, str)]
    return bool(_clocks(runs)) and not varies(rest)


def is_day(runs: Sequence[Any]) -> bool:
    return {clock.form for clock in _clocks(runs) or ()} == {"a day"}


def epoch_range(number: float) -> list[int]:
    """Any time, in the unit of this one."""
    unit = _UNITS[_epoch(number)[0]]
    return [10**9 * unit, 10**10 * unit]


def tells_real_time(text: str) -> bool:
    """Whether it holds the present time, as a run with its clock set ahead should not."""
    return any(abs(seconds - time.time()) < 600 for _, seconds in _readings(text))


def require_one_time(samples: Samples, lag: float) -> None:
    if len(set(map(is_time, samples))) > 1:
        raise Unlike("it is a time in one SDK and not in another")
    clocks = [found for runs in samples if (found := _clocks(runs))]
    for ones, others in itertools.combinations(clocks, 2):
        for one, other in zip(ones, others, strict=False):
            if one.form != other.form:
                raise Unlike(f"one SDK gives the time as {one.form}, and another as {other.form}")
            gaps = [a - b for a, b in zip(one.seconds, other.seconds, strict=True)]
            # Jitter puts each SDK ahead in some run. An offset never does.
            if min(gaps) > lag + _ROUNDING or max(gaps) < -lag - _ROUNDING:
                raise Unlike(f"the SDKs' times are about {min(map(abs, gaps)):.0f} s apart")
