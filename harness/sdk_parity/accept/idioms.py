"""Finds the one line that explains a difference: a convention, or a header to ignore."""

from collections.abc import Iterator, Mapping

from ..contract.settings import Key
from ..judge.conventions import idiom_of
from ..model.observation import Observation
from ..model.pointer import split
from ..model.values import ABSENT, Date
from ..model.verdict import CaseResult, Difference
from ..record.ignoring import describes_the_client


def conventions_for(
    result: CaseResult, sdk: str, difference: Difference, observed: Mapping[str, Observation], is_draft: bool
) -> Iterator[tuple[Key, str | bool]]:
    """An expectation that is only a draft may be the side with the idiom, and then its SDKs get the line."""
    at, expected, actual = difference.at, difference.expected, difference.actual
    others = [
        name
        for name, verdict in result.verdicts.items()
        if is_draft and verdict.status != "skipped" and all(each.at != at for each in verdict.differences)
    ]
    idiom = idiom_of(difference)
    if at == "/error/status" and actual is ABSENT and (error := observed[sdk].error):
        holders = [name for name, item in error.fields.items() if type(item) is int and item == expected]
        yield from ((("sdk", sdk, "error_status"), name) for name in holders[:1])
    elif at.startswith("/result/") and {type(expected), type(actual)} == {type(None), type(ABSENT)}:
        is_field = not split(at)[-1].isdecimal()
        names = [sdk] if actual is ABSENT else others
        yield from ((("sdk", name, "absent_is_null"), True) for name in names if is_field)
    elif idiom == "dates_as_strings":
        names = (others or [sdk]) if isinstance(actual, Date) else [sdk]
        yield from ((("sdk", name, idiom), True) for name in names)
    elif idiom == "own_instant_format":
        yield ("sdk", sdk, idiom), True


def header_to_ignore(difference: Difference, is_draft: bool) -> str | None:
    """One that a stored expectation names would count all the same."""
    steps = split(difference.at)
    is_header = len(steps) == 4 and steps[::2] == ["wire", "headers"]
    if is_header and describes_the_client(difference) and (is_draft or difference.expected is ABSENT):
        return steps[3]
    return None
