"""What the contract leaves unsaid, the SDKs must still agree on, wherever two of them have it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model.case import Case, Expectation
from ..model.names import fold
from ..model.pointer import covers, member, split
from ..model.values import ABSENT, Matcher, Value
from ..model.verdict import Difference
from .agreement import AGREE, Split, facts, items_of, plain_values, standard, value_splits
from .compare import Comparison, differing, equal
from .errors import in_words
from .exchanges import Exchange

_ANY = Matcher("$any", True)
_NOTES = {
    "verified": "whether it checks the server's certificate",
    "after_file": "the fields that follow a file",
    "timeout_ms": "its time-out on a silent server",
    "$private": "what it keeps in private of the reply",
    "$key": "the spelling of a key that the case passes in",
    "first": "the wait before the first request",
    "last": "the wait after the last request",
}


def unsaid_differences(
    case: Case, expect: Expectation, exchanges: Sequence[Exchange], comparisons: Mapping[str, Comparison]
) -> dict[str, list[Difference]]:
    """By SDK. `comparisons` have the values at each `$agree`."""
    on_course = [each for each in exchanges if (each.error is None) == (expect.error is ABSENT)]
    counts = {len(expect.wire)} if isinstance(expect.wire, list) else {len(exchanges[0].requests)}
    sound = [each for each in exchanges if not (each.error and each.error.is_breakdown)]
    known = facts(sound, [each for each in on_course if len(each.requests) in counts])
    found: dict[str, list[Difference]] = {each.sdk.name: [] for each in exchanges}
    parted = [*_open_facts(expect, known), *_agreed(comparisons)]
    if expect.error is not ABSENT and expect.result is ABSENT and on_course:
        parted += value_splits({each.sdk.name: items_of(each.described()) for each in on_course}, "/result")
    sdks = [each.sdk for each in exchanges]
    for name, difference in _blamed(case, (Split(each.at, plain_values(each, sdks)) for each in parted)):
        found[name].append(difference)
    for exchange in exchanges:
        found[exchange.sdk.name] += _against_also(expect, exchange, known, exchange in on_course)
        found[exchange.sdk.name] += _unawaited(expect, exchange, known)
    return {each.sdk.name: [_noted(one, each) for one in found[each.sdk.name]] for each in exchanges}


def _open_facts(expect: Expectation, known: Mapping[str, Mapping[str, Value]]) -> Iterator[Split]:
    for at, values in known.items():
        present = [value for value in values.values() if value is not ABSENT]
        if not all(equal(present[0], value) for value in present[1:]) and not _is_said(expect, at):
            yield Split(at, {name: value for name, value in values.items() if value is not ABSENT})


def _agreed(comparisons: Mapping[str, Comparison]) -> Iterator[Split]:
    for at in dict.fromkeys(at for each in comparisons.values() for at in each.to_agree):
        values = {name: each.to_agree[at] for name, each in comparisons.items() if at in each.to_agree}
        yield from value_splits(values, at)


def _is_said(expect: Expectation, at: str) -> bool:
    """Whether the contract gives the value at this place, or waives it."""
    if any(covers(place, at) if said == _ANY else place == at for place, said in expect.also.items()):
        return True
    first, *steps = split(at)
    said = expect.parts.get(first, ABSENT)
    if first == "error":
        return _is_said_of_error(said, steps[0])
    for step in steps:
        if said == _ANY or (first == "result" and isinstance(said, Matcher) and _leaves_open(said, step)):
            return True
        said = member(said, step)
    return said is not ABSENT


def _leaves_open(matcher: Matcher, step: str) -> bool:
    return matcher.kind == "$contains" and step != "$kind" and step not in matcher.operand


def _is_said_of_error(said: Value, name: str) -> bool:
    if not isinstance(said, dict):
        return said != AGREE  # Where none was expected, each error is a difference already.
    if name in ("type", "origin"):
        return said.get("type", AGREE) != AGREE
    return any(key == name or (key != "type" and fold(key) == fold(name)) for key in said)


def _blamed(case: Case, parted: Iterable[Split]) -> Iterator[tuple[str, Difference]]:
    for each in parted:
        excused = [name for name, known in case.known.items() if any(covers(at, each.at) for at in known.at)]
        expected = standard(each, excused)
        for name, value in each.values.items():
            if not equal(expected, value):
                yield name, Difference(each.at, expected, value, "the SDKs do not agree")


def _against_also(
    expect: Expectation, exchange: Exchange, known: Mapping[str, Mapping[str, Value]], on_course: bool
) -> Iterator[Difference]:
    name = exchange.sdk.name
    for at, said in expect.also.items():
        value = known.get(at, {}).get(name, "value" if at.endswith("/$kind") else ABSENT)
        # A runner may be unable to tell a fact. A field of the result that has gone is another matter.
        if said != _ANY and (value is not ABSENT or (on_course and at.startswith("/result"))):
            yield from differing(said, value, at)


def _unawaited(
    expect: Expectation, exchange: Exchange, known: Mapping[str, Mapping[str, Value]]
) -> Iterator[Difference]:
    """A lost `await` is a fault in itself, also where no disagreement shows it."""
    if exchange.seen.dropped and "/result/$dropped" not in expect.also:
        note = "the SDK made this coroutine, and never awaited it"
        yield Difference("/result/$dropped", ABSENT, exchange.seen.dropped[0], note)
    at = "/result/$kind"
    is_pending = exchange.reading.kinds.get("/result") == "awaitable" and at not in expect.also
    if is_pending and (set(known.get(at, {}).values()) == {"awaitable"} or _is_said(expect, at)):
        yield Difference(at, "value", "awaitable")


def _noted(difference: Difference, exchange: Exchange) -> Difference:
    steps = split(difference.at)
    if steps[0] == "error" and exchange.error:
        return difference._replace(note=in_words(exchange.error))
    if difference.actual == "awaitable" and steps[-1] == "$kind":
        return difference._replace(note="the caller gets something that it still has to await")
    is_fact = len(steps) == {"wire": 3, "waits_ms": 2}.get(steps[0]) or steps[-1].startswith("$")
    return difference._replace(note=_NOTES.get(steps[-1], difference.note)) if is_fact else difference
