"""Runs the contract with tracked clients, and gathers what each SDK has and what was called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..gate import Gate
from ..model.case import Case
from ..model.errors import SetupError
from ..model.names import folded, snake
from ..model.observation import Observation, Surface
from ..model.values import ABSENT


@dataclass
class Method:
    path: str
    """In snake_case."""
    reached: bool = False
    optional: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)


class Client(NamedTuple):
    """One kind of client, as each SDK builds it for the same cases."""

    name: str
    methods: dict[str, dict[str, Method]]
    """By SDK, then by folded path."""


class Broken(NamedTuple):
    """A case that could not show what it reaches."""

    case: Case
    sdk: str
    message: str


def take_inventory(gate: Gate, cases: Sequence[Case]) -> tuple[list[Client], list[Broken]]:
    clients: dict[tuple[str, ...], Client] = {}
    broken: list[Broken] = []
    one_sided: list[tuple[Case, dict[str, str]]] = []
    for case, observed in gate.pool.run(case._replace(surface=True) for case in cases):
        for sdk, seen in observed.items():
            if cause := _cut_short(case, sdk, seen):
                broken.append(Broken(case, sdk, gate.masker(case, observed).text(cause)))
        surfaces = _surfaces(observed)
        built = {sdk: surface.client for sdk, surface in surfaces.items() if surface.client is not None}
        if len(built) == len(observed):
            names = tuple(built.values())
            client = clients.setdefault(names, Client(names[0], {sdk: {} for sdk in observed}))
            for sdk, surface in surfaces.items():
                _add(client.methods[sdk], surface)
        elif len(surfaces) == len(observed):
            one_sided.append((case, built))
    compared = {(sdk.name, name) for names in clients for sdk, name in zip(gate.sdks, names, strict=True)}
    for case, built in one_sided:
        for sdk, name in built.items():
            if (sdk, name) not in compared:
                broken.append(Broken(case, sdk, f"built a {name}, where another SDK built no client"))
    if not broken:
        _require_methods(list(clients.values()))
    return list(clients.values()), broken


def _cut_short(case: Case, sdk: str, seen: Observation) -> str | None:
    """A call that raised by surprise may have had a handle to give, whose methods would go unseen."""
    if seen.problem:
        return None if case.leaves_out(seen) else seen.problem.message
    if seen.error and case.expect and case.expect.error is ABSENT and sdk not in case.known:
        return f"raised {seen.error.types[0]}, which the case does not expect: {seen.error.message}"
    return None


def _surfaces(observed: Mapping[str, Observation]) -> dict[str, Surface]:
    for sdk, seen in observed.items():
        if seen.surface is None and seen.problem is None:
            raise SetupError(
                f'the SDK {sdk} cannot list its methods: its runner does not answer with "surface". '
                "Add that to the runner, or choose the other SDKs with --sdk."
            )
    return {sdk: seen.surface for sdk, seen in observed.items() if seen.surface is not None}


def _require_methods(clients: Sequence[Client]) -> None:
    if not clients:
        raise SetupError("no case built a client, so there are no methods to compare. Run `parity check`.")
    if not any(methods for client in clients for methods in client.methods.values()):
        raise SetupError("no client has a public method, so nothing would be compared.")


def _add(methods: dict[str, Method], surface: Surface) -> None:
    # A client that makes its methods up on demand lists none, so those that were called count too.
    for path in (*surface.methods, *(call.path for call in surface.calls)):
        methods.setdefault(folded(path), Method(".".join(map(snake, path.split(".")))))
    for call in surface.calls:
        method = methods[folded(call.path)]
        method.reached = True
        method.optional.update(call.optional)
        method.passed.update(call.passed)
