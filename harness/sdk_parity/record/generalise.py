"""One expected value for all that the SDKs gave at a place, over several runs."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..judge.agreement import AGREE, majority
from ..judge.compare import differing, equal, has_type
from ..judge.secrets import Masker
from ..model.pointer import child, member, split
from ..model.values import ABSENT, Matcher, Span, Value
from .patterns import Unlike, secret_matcher, text_matcher

Samples = Mapping[str, Sequence[Value]]
"""The values at one place: for each SDK, one for each run. The first SDK settles what no majority does."""

_NONCE = 10**6
"""A number that is drawn from zero to more than this is an id, and its exact range means nothing."""


@dataclass(eq=False)
class _Id:
    at: str
    matcher: Matcher
    samples: Samples


class Generaliser:
    """Where the SDKs disagree it takes the majority's value, or the first's: judging that shows the rest."""

    def __init__(self, masker: Masker, steady_runs: int, is_excused: Callable[[str, str], bool]) -> None:
        """The first `steady_runs` were in one process. `is_excused` tells if an SDK has no say at a place."""
        self.unlike: dict[str, str] = {}
        """For each varying place where the SDKs mean different things: how."""
        self.has_jitter = False
        self._masker = masker
        self._steady_runs = steady_runs
        self._is_excused = is_excused
        self._ids: list[_Id] = []
        self._labels: set[str] = set()

    @property
    def ids(self) -> list[str]:
        return [each.at for each in self._ids]

    def generalise(self, samples: Samples, old: Value = ABSENT, at: str = "") -> Any:
        """`old` is what was expected before, whose matchers stay wherever they still fit."""
        draft = self._value(samples, old, at)
        self._tie()
        return _settled(draft)

    def _value(self, samples: Samples, old: Value, at: str) -> Any:
        samples = {name: runs for name, runs in samples.items() if not self._is_excused(name, at)} or samples
        if isinstance(old, Matcher) and (kept := self._kept(old, samples, at)) is not None:
            return kept
        # An error's fields are checked only if named, so to leave one out would hide the difference.
        kinds = [_kind(runs[0]) for runs in samples.values()]
        kind = _common([each for each in kinds if each != "absent"] if at.startswith("/error/") else kinds)
        alike = {name: [each for each in runs if _kind(each) == kind] for name, runs in samples.items()}
        alike = {name: runs for name, runs in alike.items() if _kind(samples[name][0]) == kind}
        values = [value for runs in alike.values() for value in runs]
        if kind == "object":
            keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
            is_data = at.count("/") > (2 if at.startswith("/wire") else 0)
            if is_data and any(self._masker.key(key) != key for key in keys):
                return AGREE
            return self._members(alike, old, keys, at)
        if kind == "list":
            length = max(len(value) for value in values if isinstance(value, list))
            return list(self._members(alike, old, map(str, range(length)), at).values())
        return self._leaf(alike, at) if kind == "scalar" else ABSENT

    def _members(self, samples: Samples, old: Value, keys: Iterable[str], at: str) -> dict[str, Any]:
        members = {}
        for key in keys:
            inner = {name: [member(value, key) for value in runs] for name, runs in samples.items()}
            members[key] = self._value(inner, member(old, key), child(at, key))
        return {key: value for key, value in members.items() if value is not ABSENT}

    def _kept(self, old: Matcher, samples: Samples, at: str) -> Matcher | None:
        values = [value for runs in samples.values() for value in runs]
        if old.kind == "$contains":
            fits = all(isinstance(value, dict) for value in values)
            return Matcher("$contains", self._members(samples, old, old.operand, at)) if fits else None
        if old.label is None:
            return None if any(differing(old, value) for value in values) else old
        # If the tie no longer holds, that is a fault in the SDKs, and judging will show it.
        self._labels.add(old.label)
        if not isinstance(old.operand, list) or self._kept(old.operand[1], samples, at):
            return old
        shape = self._value(samples, ABSENT, at)
        if not isinstance(shape, _Id):
            return old
        self._ids.remove(shape)
        return Matcher("$same", [old.label, shape.matcher])

    def _leaf(self, samples: Samples, at: str) -> Any:
        values = [value for runs in samples.values() for value in runs]
        secret = any(not equal(value, self._masker.at(at, value)) for value in values)
        paces = {name: self._pace(runs) for name, runs in samples.items()}
        if set(paces.values()) == {"never"}:
            return AGREE if secret else self._steady([runs[0] for runs in samples.values()])
        try:
            if len(set(paces.values())) > 1:
                raise Unlike(", and ".join(f"in {name} it changes {pace}" for name, pace in paces.items()))
            matcher = _id_matcher(samples, at, secret)
        except Unlike as unlike:
            self.unlike.setdefault(at, str(unlike))
            first = next(iter(samples))
            return self._leaf({first: samples[first]}, at) if len(samples) > 1 else Matcher("$any", True)
        self._ids.append(_Id(at, matcher, samples))
        return self._ids[-1]

    def _pace(self, runs: Sequence[Value]) -> str:
        if _varies(runs[: self._steady_runs]) or _is_nonce(runs[0]):
            return "from run to run"
        return "with each process" if _varies(runs) else "never"

    def _steady(self, values: list[Value]) -> Value:
        value = _common(values)
        if not isinstance(value, Span):
            return value
        if isinstance(value.sample, str):
            if not all(equal(value, other) for other in values):
                return AGREE
            return Matcher("$regex", "[0-9.]+")
        self.has_jitter = True
        spans = [each for each in values if isinstance(each, Span) and equal(value, each)]
        low, high = min(each.low for each in spans), max(each.high for each in spans)
        return Matcher("$between", [math.floor(low), math.ceil(high)] if high - low >= 100 else [low, high])

    def _tie(self) -> None:
        """Ids that hold one value, as an idempotency key does over retries, get one label."""
        groups: dict[str, list[_Id]] = defaultdict(list)
        for each in self._ids:
            groups[_print(each, next(iter(each.samples)))].append(each)
        for name in {name for each in self._ids for name in each.samples}:
            own: dict[str, _Id] = {}
            for each in (each for each in self._ids if name in each.samples):
                twin = own.setdefault(_print(each, name), each)
                if not any(twin in group and each in group for group in groups.values()):
                    self.unlike[each.at] = self.unlike[twin.at] = _TIED_IN_ONE
        for group in (group for group in groups.values() if len(group) > 1):
            label = _name(group[0].at)
            while label in self._labels:
                label += "'"
            self._labels.add(label)
            for each in group:
                each.matcher = Matcher("$same", [label, each.matcher])


_TIED_IN_ONE = "one SDK repeats a value here, and another makes a new one"


def _print(place: _Id, sdk: str) -> str:
    return repr([_sample(value) for value in place.samples[sdk]])


def _id_matcher(samples: Samples, at: str, secret: bool) -> Matcher:
    columns = [[_sample(value) for value in runs] for runs in samples.values()]
    values = [value for column in columns for value in column]
    if all(isinstance(value, str) for value in values):
        texts = [list(map(str, column)) for column in columns]
        header = split(at)[:3:2] == ["wire", "headers"]
        return secret_matcher(texts, _name(at)) if secret else text_matcher(texts, _name(at), header=header)
    kind = next((name for name in ("integer", "bytes") if all(has_type(v, name) for v in values)), None)
    if kind is None or at.startswith("/waits_ms"):
        raise Unlike('it varies in a way that the harness does not set. Write a matcher, such as "$between"')
    return Matcher("$type", kind)


def _sample(value: Value) -> Value:
    return value.sample if isinstance(value, Span) else value


def _is_nonce(value: Value) -> bool:
    return isinstance(value, Span) and value.low <= 1 and value.high >= _NONCE and has_type(value, "integer")


def _varies(runs: Sequence[Value]) -> bool:
    return not all(equal(runs[0], value) for value in runs[1:])


def _kind(value: Value) -> str:
    if isinstance(value, dict | list):
        return "object" if isinstance(value, dict) else "list"
    return "absent" if value is ABSENT else "scalar"


def _common(values: Sequence[Value]) -> Value:
    common = majority(values)
    return next(iter(values), "absent") if common is AGREE else common


def _name(at: str) -> str:
    return next(step for step in reversed(split(at)) if not step.isdigit())


def _settled(value: Any) -> Any:
    if isinstance(value, _Id):
        return value.matcher
    if isinstance(value, Matcher) and value.kind == "$contains":
        return Matcher("$contains", _settled(value.operand))
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return [_settled(item) for item in value] if isinstance(value, list) else value
