"""A case's calls, as the steps that a runner follows. Names are as the contract spells them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.case import Case
from ..model.names import camel, fold
from ..model.values import Value


class Get(NamedTuple):
    name: str


class Invoke(NamedTuple):
    args: Sequence[Value]
    keywords: Value = None


class Chain(NamedTuple):
    """A call that the runner makes, step by step from the client."""

    steps: Sequence[Get | Invoke]
    names: tuple[str, ...]
    """Those of its `Get` steps."""
    drain: bool


class Handled(NamedTuple):
    """A call that the adapter makes."""

    handler: str
    args: Sequence[Value]
    input: Value
    drain: bool


Call = Chain | Handled


def calls_of(case: Case, *, handled: bool, camel_input: bool) -> list[Call]:
    call: Call
    if handled:
        call = Handled(case.call, case.args, case.input or {}, case.drain)
    else:
        keywords = _camel(case.input, case.scope.opaque) if camel_input else case.input
        names = tuple(case.call.split("."))
        call = Chain([*map(Get, names), Invoke(case.args, keywords)], names, case.drain)
    return [call] * case.rounds


def _camel(value: Value, opaque: frozenset[str]) -> Value:
    if isinstance(value, list):
        return [_camel(item, opaque) for item in value]
    if not isinstance(value, dict):
        return value
    # Renaming must not merge two keys, as it would `a_b` and `aB`.
    return {
        key if camel(key) in value else camel(key): item if fold(key) in opaque else _camel(item, opaque)
        for key, item in value.items()
    }
