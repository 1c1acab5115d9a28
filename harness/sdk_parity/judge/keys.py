"""Brings the keys of a result to the contract's spelling, and leaves the user's own keys alone."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..model import jsontext
from ..model.case import Case
from ..model.names import fold, snake
from ..model.observation import Observation
from ..model.pointer import child
from ..model.sdk import Sdk
from ..model.values import ABSENT, named_members
from ..model.verdict import Difference

_ENCODE = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=lambda native: None).encode


class UserKeys:
    """The names with a capital that a case itself gives to the SDK. They are data, so they never change."""

    def __init__(self, case: Case, observed: Mapping[str, Observation]) -> None:
        self._case = case
        self._observed = observed
        self._text: bytes | None = None

    def _given(self) -> bytes:
        arguments = _ENCODE([self._case.args, self._case.input]).encode(errors="backslashreplace")
        served = [body for seen in self._observed.values() for body in seen.served]
        return b"\n".join([arguments, *served, *(reply.content for reply in self._case.replies)])

    def __contains__(self, key: str) -> bool:
        if key == key.lower():
            return False
        if self._text is None:
            self._text = self._given()
        plain, escaped = _quoted(key)
        return plain in self._text or escaped in self._text


@lru_cache(maxsize=4096)
def _quoted(key: str) -> tuple[bytes, bytes]:
    """The closing quote may be escaped: a reply can hold JSON inside a JSON string."""
    opening = jsontext.dumps(key)[:-1].encode()
    return opening + b'"', opening + b'\\"'


def note_kept_keys(differences: list[Difference], case: Case, user_keys: UserKeys) -> list[Difference]:
    """Says why, where a key and its other spelling were not taken for one."""
    spellings: dict[tuple[str, str], list[str]] = {}
    for each in differences:
        parent, _, key = each.at.rpartition("/")
        if parent.startswith(("/result", "/error")) and case.scope.opaque.isdisjoint(
            map(fold, parent.split("/")[2:])
        ):
            spellings.setdefault((parent, fold(key)), []).append(key)
    notes = {
        f"{parent}/{key}": f'"{kept}" keeps its spelling: it is a string in the case\'s arguments or replies'
        for (parent, _), keys in spellings.items()
        for kept in keys
        if len(set(keys)) > 1 and kept in user_keys
        for key in keys
    }
    return [
        each._replace(note="; ".join(filter(None, (each.note, notes[each.at])))) if each.at in notes else each
        for each in differences
    ]


class Renamer:
    def __init__(self, case: Case, sdk: Sdk, user_keys: UserKeys, *, verbatim: bool = False) -> None:
        self._opaque = case.scope.opaque
        self._user_keys = user_keys
        self._renames = sdk.snake_results and not verbatim
        self._fills = sdk.absent_is_null
        self.collisions: list[Difference] = []

    def rename(self, value: Any, model: Any, at: str) -> Any:
        """`value`, with each key spelled as in `model` where that has it, and in snake_case where not."""
        return self._walk(value, model, at) if self._renames or self._fills else value

    def _walk(self, value: Any, model: Any, at: str) -> Any:
        if isinstance(value, list):
            models = model if isinstance(model, list) else []
            return [
                self._walk(item, models[index] if index < len(models) else ABSENT, f"{at}/{index}")
                if isinstance(item, dict | list)
                else item
                for index, item in enumerate(value)
            ]
        if not isinstance(value, dict):
            return value
        return self._object(value, named_members(model), at)

    def _object(self, value: dict[str, Any], model: dict[str, Any], at: str) -> dict[str, Any]:
        renamed: dict[str, Any] = {}
        for key, item in value.items():
            name = key if key in model or not self._renames else self._name(key, model)
            if isinstance(item, dict | list) and fold(name) not in self._opaque:
                item = self._walk(item, model.get(name, ABSENT), child(at, name))
            if name in renamed:
                first = next(each for each in value if each == name or self._name(each, model) == name)
                both = {first: value[first], key: value[key]}
                note = f'"{first}" and "{key}" are one key in snake_case'
                self.collisions.append(Difference(child(at, name), model.get(name, ABSENT), both, note))
            else:
                renamed[name] = item
        if self._fills:
            renamed |= {key: None for key, item in model.items() if item is None and key not in renamed}
        return renamed

    def _name(self, key: str, model: dict[str, Any]) -> str:
        if key in self._user_keys:
            return key
        name = snake(key)
        if name in model:
            return name
        folded = fold(key)
        if key.isidentifier():
            return next(
                (each for each in model if fold(each) == folded and each not in self._user_keys), name
            )
        return key
