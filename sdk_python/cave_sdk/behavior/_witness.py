"""A witness as a runnable model."""

from itertools import count

from .._json import canonical
from ._description import Description
from ._errors import ModelError
from ._model import Model, Step, read_model


def witness_text(model: Model, description: Description, path: tuple[int, ...]) -> str | None:
    """None if repeated steps take it past the limits of a model."""
    steps = [model.steps[index] for index in path]
    written = [step.source | {"id": name} for step, name in zip(steps, _distinct_ids(steps), strict=True)]
    head = {"format": 1, "initial": model.initial, "name": model.name}
    try:
        read_model(head | {"steps": written}, description)
    except ModelError:
        return None
    lines = ",\n".join(f"  {canonical(step)}" for step in written)
    return f'{canonical(head)[:-1]},"steps":[\n{lines}\n]}}\n'


def _distinct_ids(steps: list[Step]) -> list[str]:
    """The last use of a transition keeps its id, so that the failing step keeps its fingerprint."""
    ids = [step.id for step in steps]
    for position, name in enumerate(ids):
        if name in ids[position + 1 :]:
            ids[position] = next(free for n in count(1) if (free := f"{name[:60]}--{n}") not in ids)
    return ids
