"""One expected value for all that the SDKs gave at a place, over several runs."""

from collections import defaultdict
from typing import Any

from ..judge.agreement import majority
from ..judge.compare import Comparison, equal, is_number, item_at
from ..judge.secrets import Masker, at_credential
from ..model import jsontext
from ..model.pointer import child, split
from ..model.values import ABSENT, Matcher, written
from .patterns import Samples, number_matcher, text_matcher, type_matcher

AGREE = Matcher("$agree", True)


class _Varying:
    """A matcher that becomes `$same` if another place turns out to hold the same values."""

    def __init__(self, at: str, matcher: Matcher) -> None:
        self.at = at
        self.matcher = matcher


def _member(samples: Samples, key: Any) -> Samples:
    return [
        [item_at(v, key) if isinstance(v, list) else v.get(key, ABSENT) for v in runs] for runs in samples
    ]


def varies(runs: Any) -> bool:
    return not all(equal(runs[0], value) for value in runs[1:])


class Generaliser:
    """Where the SDKs disagree it takes the majority's value, or the first's: judging that shows the rest."""

    def __init__(self, masker: Masker, wait_slack: float) -> None:
        self._masker = masker
        self._wait_slack = wait_slack
        self._alike: dict[str, list[_Varying]] = defaultdict(list)
        self._labels: set[str] = set()

    def expectation(self, samples: Samples, old: Any) -> Any:
        """`old` is what was expected before, whose matchers stay wherever they still fit."""
        draft = self._value(samples, old, "")
        labels = set(self._labels)
        for places in self._alike.values():
            if len(places) > 1:
                label = next((step for step in reversed(split(places[0].at)) if not step.isdigit()), "value")
                while label in labels:
                    label += "'"
                labels.add(label)
                for place in places:
                    place.matcher = Matcher("$same", label)
        return _settled(draft)

    def _value(self, samples: Samples, old: Any, at: str) -> Any:
        values = [value for runs in samples for value in runs]
        if all(value is ABSENT for value in values):
            return ABSENT
        if isinstance(old, Matcher) and (kept := self._kept(old, samples, at)) is not None:
            return kept
        if all(isinstance(value, dict) for value in values):
            keys = dict.fromkeys(key for value in values for key in value)
            return self._members(samples, old if isinstance(old, dict) else {}, keys, at)
        if all(isinstance(value, list) for value in values):
            olds = old if isinstance(old, list) else []
            length = self._common([len(runs[0]) for runs in samples])
            return [
                self._value(_member(samples, index), item_at(olds, index), f"{at}/{index}")
                for index in range(length)
            ]
        if any(value is ABSENT or isinstance(value, dict | list) for value in values):
            # The shapes differ. One SDK's own runs still say what varies, so only the real difference shows.
            firsts = [runs[0] for runs in samples]
            # An error's fields are checked only if named, so to leave one out would hide the difference.
            present = [value for value in firsts if value is not ABSENT]
            chosen = self._common(present if present and at.startswith("/error/") else firsts)
            runs = next(runs for runs in samples if runs[0] is chosen)
            alike = [value for value in runs if type(value) is type(chosen)]
            return self._value([alike], old, at)
        return self._leaf(samples, values, at)

    def _members(self, samples: Samples, old: dict[str, Any], keys: Any, at: str) -> dict[str, Any]:
        members = {
            key: self._value(_member(samples, key), old.get(key, ABSENT), child(at, key)) for key in keys
        }
        return {key: value for key, value in members.items() if value is not ABSENT}

    def _kept(self, old: Matcher, samples: Samples, at: str) -> Matcher | None:
        values = [value for runs in samples for value in runs]
        if old.kind == "$contains":
            if not all(isinstance(value, dict) for value in values):
                return None
            return Matcher("$contains", self._members(samples, old.operand, old.operand, at))
        if old.kind == "$same":
            # If it no longer holds, that is a fault in the SDKs, and judging will show it.
            self._labels.add(old.operand)
            return old
        comparison = Comparison()
        for value in values:
            comparison.compare(old, value, at)
        return None if comparison.differences else old

    def _leaf(self, samples: Samples, values: list[Any], at: str) -> Any:
        steps = split(at)
        secret = any(
            not equal(value, self._masker.value(value, secret=at_credential(at))) for value in values
        )
        changing = [varies(runs) for runs in samples]
        slack = self._wait_slack if steps[0] == "waits_ms" else 0
        if not any(changing) and not slack:
            return AGREE if secret else self._common([runs[0] for runs in samples])
        if all(map(is_number, values)):
            name = next(step for step in reversed(steps) if not step.isdigit())
            matcher = number_matcher(samples, name, slack=slack)
        elif not all(changing):
            matcher = None
        elif all(isinstance(value, str) for value in values) and not secret:
            matcher = text_matcher(samples, per_sdk=steps[2:3] == ["headers"] and steps[0] == "wire")
        else:
            matcher = type_matcher(values)
        if matcher is None:
            return AGREE
        varying = _Varying(at, matcher)
        if all(changing) and steps[0] != "waits_ms" and isinstance(values[0], str):
            self._alike[_fingerprint(samples)].append(varying)
        return varying

    @staticmethod
    def _common(values: list[Any]) -> Any:
        common = majority(values)
        return values[0] if isinstance(common, Matcher) else common


def _fingerprint(samples: Samples) -> str:
    return jsontext.dumps(written(samples))


def _settled(value: Any) -> Any:
    if isinstance(value, _Varying):
        return value.matcher
    if isinstance(value, Matcher) and value.kind == "$contains":
        return Matcher("$contains", _settled(value.operand))
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return [_settled(item) for item in value] if isinstance(value, list) else value
