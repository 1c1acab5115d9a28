"""Writes a model from a description alone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import _arguments as check
from .._errors import InvalidArgumentError
from ._credentials import Credentials
from ._deadline import Deadline
from ._description import Description
from ._errors import BehaviorInputError, DescriptionError, Incomplete, ModelError
from ._execution import Execution
from ._lifecycle import Lifecycle
from ._model import MAX_STEPS, read_model
from ._options import Options
from ._planning import plan_path
from ._resources import Resource, find_resources, outline
from ._shapes import plain_name

_ABOUT = "A draft: what is created or updated is read back and listed, and what is deleted is gone."


@dataclass(frozen=True)
class Draft:
    text: str
    summary: list[str]


def draft_model(description: Description, only: Sequence[str]) -> Draft:
    resources = find_resources(description)
    wanted = [_named(resources, path) for path in only] or list(resources)
    drafter = _Drafter(description, resources)
    try:
        with Deadline(Options.total_timeout_ms):
            for key in wanted:
                drafter.add(key)
    except Incomplete as error:
        raise DescriptionError(f"Gave up on the description. {error.detail}") from None
    left_out = [f"Left out: {resources[key].path}. {reason}" for key, reason in drafter.left_out.items()]
    if not drafter.drafted:
        problem = (
            "The description has no resource to draft: a path that ends in an id, with a create and a read."
        )
        raise DescriptionError(" ".join([problem, *left_out[:3]]))
    model = drafter.model(list(drafter.drafted.values()))
    summary = [f"Drafted {len(model['transitions'])} transitions."]
    for each in drafter.drafted.values():
        verbs = [step["id"].removesuffix(f"_{each.name}") for step in each.transitions]
        summary += [f"  {each.resource.path}: {', '.join(verbs)}", *(f"    {gap}" for gap in each.gaps)]
    return Draft(json.dumps(model, indent=2, ensure_ascii=False) + "\n", summary + left_out)


def _named(resources: dict[str, Resource], path: str) -> str:
    """By the path of an item, or of its collection."""
    for key in (outline(path), outline(path) + "/{}"):
        if key in resources:
            return key
    raise InvalidArgumentError(f"The description has no resource at {check.describe(path)}.")


def _tours(lifecycles: list[Lifecycle]) -> list[list[str]]:
    """Parents come first, so that a defect which all resources share shows where its witness is shortest."""
    paths: list[list[str]] = [[]]
    live: list[Lifecycle] = []
    for each in lifecycles:
        if len(paths[-1]) + len(each.parents) + len(each.tour()) > MAX_STEPS:
            paths.append([])
            live.clear()
        missing = [parent for parent in each.parents if parent not in live]
        paths[-1] += [*(parent.tour()[0] for parent in missing), *each.tour()]
        live += [*missing, *([] if each.resource.delete else [each])]
    return paths


class _Drafter:
    def __init__(self, description: Description, resources: dict[str, Resource]) -> None:
        self.drafted: dict[str, Lifecycle] = {}
        self.left_out: dict[str, str] = {}
        self._description = description
        self._resources = resources
        self._open: list[str] = []

    def add(self, key: str) -> Lifecycle | None:
        """Its parents are added on the way. Each is kept only if the model as a whole is still sound."""
        if key in self.drafted or key in self.left_out or key in self._open:
            return self.drafted.get(key)
        self._open.append(key)
        try:
            lifecycle = Lifecycle(self._resources[key], self._description, self._owner)
            self._check([*self.drafted.values(), lifecycle])
            self.drafted[key] = lifecycle
        except BehaviorInputError as error:
            self.left_out[key] = str(error)
        self._open.pop()
        return self.drafted.get(key)

    def model(self, lifecycles: list[Lifecycle]) -> dict[str, Any]:
        transitions = []
        for each in lifecycles:
            # A service may refuse to delete what still has children, or may take them with it.
            childless = {child.live: False for child in lifecycles if each in child.parents}
            for step in each.transitions:
                deletes = step.get("set", {}).get(each.live) is False
                transitions.append(step | {"requires": step["requires"] | childless} if deletes else step)
        title = self._description.root.child("info").mapping().get("title")
        return {
            "format": 1,
            "name": title if check.is_non_blank(title) else "draft",
            "description": _ABOUT,
            "initial": {name: value for each in lifecycles for name, value in each.initial.items()},
            "transitions": transitions,
            "first_paths": _tours(lifecycles),
        }

    def _owner(self, key: str) -> Lifecycle | None:
        if key in self._resources and self._resources[key].create is None:
            return None
        named = [
            other
            for other, resource in self._resources.items()
            if other == key or plain_name(key) == f"{plain_name(resource.name)}id"
            if other != self._open[-1] and resource.create is not None
        ]
        if not named:
            return None
        if (parent := self.add(named[0])) is None:
            raise ModelError(f"It needs {self._resources[named[0]].path}, which is left out.")
        return parent

    def _check(self, lifecycles: list[Lifecycle]) -> None:
        model = self.model(lifecycles)
        if len(model["transitions"]) > MAX_STEPS:
            raise ModelError(f"A model holds {MAX_STEPS} transitions. Draft another with --only.")
        checked = read_model(model, self._description)
        Execution(checked, self._description, Options.seed, Credentials(), ()).rehearse(
            plan_path(checked, Options.steps, Options.seed).path
        )
