"""A witness as a runnable model."""

from itertools import count
from typing import Any

from .._json import canonical
from ._description import Description
from ._errors import ModelError
from ._execution import step_seed
from ._model import Model, Step, read_model
from ._values import MISSING


def witness_text(model: Model, description: Description, path: tuple[int, ...], seed: int) -> str | None:
    """Generated inputs are written out, so that it sends the same under any seed.

    If a model cannot hold them, its name gives the seed instead. None if it is too large even so.
    """
    steps = [model.steps[index] for index in path]
    ids = _distinct_ids(steps)
    for name, sources in (
        (model.name, [_with_inputs(step, description, seed) for step in steps]),
        (f"{model.name} (needs seed {seed})", [step.source for step in steps]),
    ):
        head = {"format": 1, "initial": model.initial, "name": name}
        written = [source | {"id": id} for source, id in zip(sources, ids, strict=True)]
        try:
            read_model(head | {"steps": written}, description)
        except ModelError:
            continue
        lines = ",\n".join(f"  {canonical(step)}" for step in written)
        return f'{canonical(head)[:-1]},"steps":[\n{lines}\n]}}\n'
    return None


def _with_inputs(step: Step, description: Description, seed: int) -> dict[str, Any]:
    parameters, body = description.operation(step.operation_id).complete(
        step.source.get("parameters", {}),
        step.source.get("body", MISSING),
        step_seed(seed, step),
        step.headers,
    )
    source = step.source | ({"parameters": parameters} if parameters else {})
    return source if body is MISSING else source | {"body": body}


def _distinct_ids(steps: list[Step]) -> list[str]:
    """The last use of a transition keeps its id, so that the failing step keeps its fingerprint."""
    ids = [step.id for step in steps]
    for position, name in enumerate(ids):
        if name in ids[position + 1 :]:
            ids[position] = next(free for n in count(1) if (free := f"{name[:60]}--{n}") not in ids)
    return ids
