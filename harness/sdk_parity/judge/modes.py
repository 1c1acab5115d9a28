"""An SDK is sync or async throughout: its caller awaits every call that does any I/O, or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model.observation import Observation, Sent
from ..model.sdk import Sdk
from ..model.verdict import Difference


class Manner(NamedTuple):
    """How one call went."""

    client: str
    awaited: bool
    sent: bool


Manners = Mapping[str, Counter[Manner]]
"""By SDK."""


def manner_of(sdk: Sdk, seen: Observation) -> Manner | None:
    """None where it says nothing of the SDK, as for a handler, which awaits what it likes."""
    if not sdk.language.has_modes or not seen.outcomes or seen.outcomes[0].handled:
        return None
    sent = any(request.sent == Sent.IN_THE_CALL for request in seen.requests)
    return Manner(seen.client, seen.outcomes[0].awaited, sent) if sent or seen.error is None else None


def out_of_mode(sdk: Sdk, manners: Counter[Manner], manner: Manner) -> Difference | None:
    """A client's mode is that of most of its calls that send a request. Plain helpers suit either."""
    sent = any(each.sent for each in manners if each.client == manner.client)
    awaited, plain = (manners[Manner(manner.client, each, sent)] for each in (True, False))
    mode = sdk.mode or ("async" if awaited > plain else "sync")
    if not (manner.awaited if mode == "sync" else mode == "async" and manner.sent and not manner.awaited):
        return None
    note = f'its other calls are {mode}; if that is meant, put mode = "mixed" in [sdk.{sdk.name}]'
    return Difference("/result/$mode", mode, "async" if manner.awaited else "sync", note)


def count_manners(sdks: Sequence[Sdk], manners: Manners, observed: Mapping[str, Observation]) -> None:
    for sdk in sdks:
        if manner := manner_of(sdk, observed[sdk.name]):
            manners[sdk.name][manner] += 1


def mode_differences(
    sdks: Sequence[Sdk], manners: Manners, observed: Mapping[str, Observation]
) -> dict[str, list[Difference]]:
    found = {}
    for sdk in sdks:
        manner = manner_of(sdk, observed[sdk.name])
        if manner and (difference := out_of_mode(sdk, manners[sdk.name], manner)):
            found[sdk.name] = [difference]
    return found
