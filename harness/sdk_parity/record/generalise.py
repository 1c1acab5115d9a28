"""One expected value for all that the SDKs gave at a place, over several runs."""

import itertools
from typing import Any

from ..judge.agreement import majority
from ..judge.compare import Comparison, equal, has_type, is_number, item_at
from ..judge.secrets import Masker
from ..model.pointer import child, split
from ..model.values import ABSENT, Matcher
from .patterns import is_signature, secret_matcher, text_matcher
from .ranges import is_elapsed, number_matcher
from .samples import Evidence, Samples, Unlike, pace, require_one_pace, varies
from .ties import Varying, tied
from .times import is_day, is_time, require_one_time

AGREE = Matcher("$agree", True)


def _member(samples: Samples, key: Any) -> Samples:
    return [
        [item_at(v, key) if isinstance(v, list) else v.get(key, ABSENT) for v in runs] for runs in samples
    ]


def _name(at: str) -> str:
    return next(step for step in reversed(split(at)) if not step.isdigit())


class Generaliser:
    """Where the SDKs disagree it takes the majority's value, or the first's: judging that shows the rest."""

    def __init__(self, evidence: Evidence, masker: Masker, wait_slack: float) -> None:
        self.unlike: dict[str, str] = {}
        """For each varying place where the SDKs mean different things: how."""
        self.in_doubt = False
        """More runs could give a narrower matcher, or show a difference."""
        self._evidence = evidence
        self._masker = masker
        self._wait_slack = wait_slack
        self._varying: list[Varying] = []
        self._labels: set[str] = set()

    def expectation(self, samples: Samples, old: Any) -> Any:
        """`old` is what was expected before, whose matchers stay wherever they still fit."""
        draft = self._value(samples, old, "")
        waits = (exchange.get("waits_ms", ()) for runs in samples for exchange in runs)
        longest = [max(gap) for gap in itertools.zip_longest(*waits, fillvalue=0)]
        for places, in_every_sdk in tied(self._varying, longest):
            label = _name(places[0].at)
            while label in self._labels:
                label += "'"
            self._labels.add(label)
            for place in places:
                place.matcher = Matcher("$same", [label, place.matcher])
                if not in_every_sdk:
                    self.unlike[place.at] = "one SDK repeats a value here, and another makes a new one"
        return _settled(draft)

    def _value(self, samples: Samples, old: Any, at: str) -> Any:
        values = [value for runs in samples for value in runs]
        if all(value is ABSENT for value in values):
            return ABSENT
        if isinstance(old, Matcher) and (kept := self._kept(old, samples, at)) is not None:
            return kept
        if all(isinstance(value, dict) for value in values):
            keys = dict.fromkeys(key for value in values for key in value)
            if at.count("/") > (2 if at.startswith("/wire") else 0) and any(
                self._masker.key(k) != k for k in keys
            ):
                return AGREE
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
        if old.label is not None:
            # If the tie no longer holds, that is a fault in the SDKs, and judging will show it.
            self._labels.add(old.label)
            if not isinstance(old.operand, list) or self._kept(old.operand[1], samples, at):
                return old
            shape = self._value(samples, ABSENT, at)
            if not isinstance(shape, Varying):
                return old
            self._varying = [each for each in self._varying if each is not shape]
            return Matcher("$same", [old.label, shape.matcher])
        comparison = Comparison()
        for value in values:
            comparison.compare(old, value, at)
        return None if comparison.differences else old

    def _leaf(self, samples: Samples, values: list[Any], at: str) -> Any:
        secret = any(not equal(value, self._masker.at(at, value)) for value in values)
        is_wait, name = at.startswith("/waits_ms"), _name(at)
        slack = self._wait_slack if is_wait else 0
        if not any(map(varies, samples)) and not slack:
            return AGREE if secret else self._common([runs[0] for runs in samples])
        try:
            place = Varying(at, self._matcher(samples, at, secret, slack), samples, timed=is_signature(name))
        except Unlike as unlike:
            self.unlike[at] = str(unlike)
            return AGREE
        place.timed |= is_time(samples[0])
        is_id = isinstance(values[0], str) or (
            type(values[0]) is int and not is_wait and not is_elapsed(name)
        )
        if is_id and all(map(varies, samples)) and not is_day(samples[0]):
            self._varying.append(place)
        return place

    def _matcher(self, samples: Samples, at: str, secret: bool, slack: float) -> Matcher:
        values = [value for runs in samples for value in runs]
        steps, name, (_, fresh, lag) = split(at), _name(at), self._evidence
        numeric = all(map(is_number, values))
        if not numeric or any(map(is_time, samples)):
            require_one_pace([pace(runs, fresh) for runs in samples])
            require_one_time(samples, lag)
        if numeric:
            matcher, in_doubt = number_matcher(samples, name, fresh, sent=steps[0] == "wire", slack=slack)
        elif not all(isinstance(value, str) for value in values):
            return _type_matcher(values)
        elif secret:
            return secret_matcher(samples, name)
        else:
            matcher, in_doubt = text_matcher(samples, name, header=steps[:3:2] == ["wire", "headers"])
        self.in_doubt |= in_doubt
        return matcher

    @staticmethod
    def _common(values: list[Any]) -> Any:
        common = majority(values)
        return values[0] if isinstance(common, Matcher) else common


def _type_matcher(values: list[Any]) -> Matcher:
    for name in ("date", "bytes", "boolean"):
        if all(has_type(value, name) for value in values):
            return Matcher("$type", name)
    raise Unlike("its type varies")


def _settled(value: Any) -> Any:
    if isinstance(value, Varying):
        return value.matcher
    if isinstance(value, Matcher) and value.kind == "$contains":
        return Matcher("$contains", _settled(value.operand))
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return [_settled(item) for item in value] if isinstance(value, list) else value
