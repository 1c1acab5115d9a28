"""Holds an SDK's differences to those that the contract accepts."""

from collections.abc import Mapping, Sequence

from ..model.case import Known
from ..model.pointer import covers, split, value_at
from ..model.values import ABSENT, Matcher, Value
from ..model.verdict import CaseResult, Difference, Verdict
from .compare import Comparison, differing, equal
from .errors import compare_fields
from .exchanges import Exchange

UNPINNED = '"known" lists places with no values, so it would cover any. Run `parity accept check` to pin them'


def with_known(
    known: Known, exchange: Exchange, stated: Sequence[Difference], unsaid: Sequence[Difference] = ()
) -> Verdict:
    """A pin covers the places inside its value. Facts such as `verified` are in none, and need their own."""
    accepted: list[Difference] = []
    others = [*stated, *unsaid]
    stale = []
    for at, pin in known.at.items():
        covered = [each for each in stated if covers(at, each.at) and _is_inside(at, pin, each)]
        covered += [each for each in unsaid if each.at == at or (covers(at, each.at) and not known.pinned)]
        covered = [each for each in covered if each in others]
        others = [each for each in others if each not in covered]
        if not covered and not any(covers(at, each.at) for each in (*accepted, *others)):
            stale.append(at)
        elif not covered or _holds(at, pin, covered, exchange):
            accepted += [each._replace(reason=known.reasons.get(at, "")) for each in covered]
        else:
            others += [each._replace(note=_other_value(each)) for each in covered]
    return _verdict(known, others, accepted, stale)


def _verdict(
    known: Known, others: Sequence[Difference], accepted: Sequence[Difference], stale: Sequence[str]
) -> Verdict:
    if stale:
        message = f'"known" matches nothing at {", ".join(stale)}: remove it'
        return Verdict("fail", message, tuple(others), tuple(accepted), stale=tuple(stale))
    if not known.pinned:
        return Verdict("fail", UNPINNED, (*accepted, *others))
    if others:
        return Verdict("fail", "", tuple(others), tuple(accepted))
    return Verdict("known", known.reason, (), tuple(accepted)) if accepted else Verdict("pass")


def amended(result: CaseResult, further: Mapping[str, Sequence[Difference]]) -> CaseResult:
    """The result, with each SDK's differences that only later runs have shown."""
    if not further:
        return result
    verdicts = dict(result.verdicts)
    for name, differences in further.items():
        old, known = verdicts[name], result.case.known.get(name, Known({}, ""))
        if old.message and not (old.ok or old.stale):
            continue
        # A value that is wrong in itself need not be called stale as well.
        wrong = {f"{each.at}/$fresh" for each in (*old.differences, *old.accepted)}
        differences = [each for each in differences if each.at not in wrong]
        accepted = [each for each in differences if equal(known.at.get(each.at, ABSENT), each.actual)]
        others = [each for each in differences if each not in accepted]
        accepted = [each._replace(reason=known.reasons.get(each.at, "")) for each in accepted]
        stale = [at for at in old.stale if all(each.at != at for each in differences)]
        new = _verdict(known, (*old.differences, *others), (*old.accepted, *accepted), stale)
        verdicts[name] = new._replace(output=old.output, exchange=old.exchange)
    return CaseResult(result.case, verdicts)


def _is_inside(at: str, pin: Value, difference: Difference) -> bool:
    """An error's pin names only some of its fields."""
    if at != "/error" or difference.at == at or not isinstance(pin, dict):
        return True
    return split(difference.at)[1] in pin


def _other_value(difference: Difference) -> str:
    return "; ".join(filter(None, ('not the value that "known" accepts', difference.note)))


def _holds(at: str, pin: Value, covered: Sequence[Difference], exchange: Exchange) -> bool:
    if at == "/error" and isinstance(pin, dict) and exchange.error is not None:
        comparison = Comparison()
        compare_fields(comparison, pin, exchange.error, exchange.reader)
        return not comparison.differences
    actual = actual_at(at, covered, exchange)
    if isinstance(pin, Matcher) and pin.kind == "$any":
        return True
    return not differing(pin, actual)


def actual_at(at: str, differences: Sequence[Difference], exchange: Exchange) -> Value:
    """What an SDK has at a place where, or under which, it differs."""
    exact = [each.actual for each in differences if each.at == at]
    return exact[0] if exact else value_at(exchange.described(), at)
