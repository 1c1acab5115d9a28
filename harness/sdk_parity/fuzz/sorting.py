"""Sorts the hits of a run by cause."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence

from ..gate import Gate
from ..judge.causes import make_id, sentence
from ..judge.compare import equal
from ..model.cause import Cause, Drift
from ..model.pointer import split, value_at
from ..model.verdict import Difference
from . import ids
from .causes import Blame, Suspect, blames, name_cause, stronger
from .changes import changed
from .findings import Finding
from .hits import Hit
from .seeds import Seed

TIMED = "timed-"
"""Starts the id of a cause that only `--time` finds, which a plain run must not call stale."""


def pinned_causes(seeds: Iterable[Seed]) -> set[Blame]:
    """The faults that `known` accepts, and that are the same whatever the method was given."""
    found = (blame for seed in seeds for blame in blames(seed.case, seed.known))
    return {blame for blame in found if blame.fault.reach == "anywhere"}


def is_among(blame: Blame, others: Collection[Blame]) -> bool:
    return any(blame.key == other.key or stronger(other, blame) for other in others)


def by_cause(hits: Iterable[Hit]) -> dict[str, list[Hit]]:
    """A hit with two causes is under both, each time with the splits of that one."""
    named = _with_ignored([each for hit in hits for each in _parts(hit)])
    escaping: dict[object, list[Suspect]] = {}
    for hit, cause in named:
        if cause.blame.fault.degree:
            escaping.setdefault(_where(hit), []).append(cause)
    found: dict[str, list[Hit]] = {}
    # The worst comes first, to be the example.
    for hit, own in sorted(named, key=lambda each: -each[1].blame.fault.degree):
        worse = [each for each in escaping.get(_where(hit), ()) if stronger(each.blame, own.blame)]
        cause = max(worse, key=lambda each: each.blame.fault.degree, default=own)
        found.setdefault(cause.id, []).append(hit._replace(cause=cause))
    return found


def _with_ignored(named: Sequence[tuple[Hit, Suspect]]) -> list[tuple[Hit, Suspect]]:
    """A part of the result that stands still in one SDK, whatever text it is given, is one cause."""
    ignored = {
        _standing_still(hit)
        for hit, cause in named
        if cause.blame.fault.reach == "unexplained"
        and any(each.hazard.kind == "encoding" for each in hit.trial.changes)
    } - {None}
    found = []
    for hit, own in named:
        cause = own
        if (still := _standing_still(hit)) and still in ignored:
            _, name, source, sdks = still
            words = f"does not take {name} in the result from the {source}"
            summary = f"unlike the others, {sentence(sdks, words)}"
            cause = Suspect(make_id(f"ignored {name}", name, source, sdks), summary, sdks, own.blame)
        found.append((hit, cause))
    return found


def _standing_still(hit: Hit) -> tuple[str, str, str, tuple[str, ...]] | None:
    """The case, the part of its result, where the change is, and the SDKs in which it has no effect there."""
    (seed, changes), (at, values) = hit.trial, hit.splits[0]
    names = [step for step in split(at)[:-1] if not step.isdecimal()][1:] or split(at)[1:]
    if len(changes) != 1 or not at.startswith("/result/"):
        return None
    place = at.removeprefix("/result")
    sdks = tuple(sdk for sdk, value in values.items() if equal(value, value_at(seed.results[sdk], place)))
    source = "reply" if changes[0].place[0] == "replies" else "arguments"
    return (seed.case.name, names[-1], source, sdks) if sdks else None


def _where(hit: Hit) -> object:
    return hit.trial.seed.case.name, tuple(change.place for change in hit.trial.changes)


def _parts(hit: Hit) -> Iterator[tuple[Hit, Suspect]]:
    seed, changes = hit.trial
    case = changed(seed.case, changes)
    again = {each.at: each for each in (hit.rerun or hit).splits}
    for blame, splits in blames(case, hit.splits).items():
        steady = [
            each._replace(values=ids.without_ids(dict(each.values), dict(again.get(each.at, each).values)))
            for each in splits
        ]
        yield hit._replace(splits=splits), name_cause(case, changes, hit.observed, blame, steady)


def add_timed(swept: dict[str, list[Hit]], timed: Mapping[str, list[Hit]], accepted: Container[str]) -> None:
    for key, hits in timed.items():
        name = key if key in swept or key in accepted else TIMED + key
        renamed = (hit._replace(cause=hit.cause and hit.cause._replace(id=name)) for hit in hits)
        swept.setdefault(name, []).extend(renamed)


def as_cause(gate: Gate, hits: Sequence[Hit], example: Finding) -> Cause:
    suspect = hits[0].cause
    assert suspect is not None
    sdks = tuple(dict.fromkeys(sdk for hit in hits if hit.cause for sdk in hit.cause.sdks))
    right = next((value for sdk, value in example.values.items() if sdk != suspect.sdks[-1]), None)
    difference = Difference(example.at, right, example.values.get(suspect.sdks[-1]))
    return Cause(
        suspect.id,
        gate.masker(example.case, hits[0].observed).text(suspect.summary),
        sdks,
        tuple(dict.fromkeys(hit.trial.seed.case.name for hit in hits)),
        (Drift(example.seed, suspect.sdks[-1], difference),),
    )
