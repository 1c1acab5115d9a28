"""`{"$from": name}` and `{"$text": "a {name}"}`: finding references and putting values in their place."""

import re
from collections.abc import Mapping
from typing import Any

from .._json import canonical
from ._errors import ModelError

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


def text_names(value: object) -> list[str]:
    """The names in a `$text`. An object that names none is data, as in a MongoDB query."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("$text"), str):
        return [name for name in _PIECE.findall(value["$text"]) if name]
    return []


def references(value: object, place: str) -> tuple[str, ...]:
    """The names that `value` refers to, sorted."""
    if isinstance(value, dict) and "$from" in value:
        if len(value) != 1 or not isinstance(value["$from"], str):
            raise ModelError(f"{place}: $from must be a name, alone in its object.")
        return (value["$from"],)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return tuple(sorted({*text_names(value), *(name for item in items for name in references(item, place))}))


def bind(value: Any, variables: Mapping[str, Any]) -> Any:
    """A bound value is data: a `$from` that a service sent is not followed."""
    if isinstance(value, list):
        return [bind(item, variables) for item in value]
    if not isinstance(value, dict):
        return value
    if "$from" in value:
        return variables[value["$from"]]
    if text_names(value):
        return _PIECE.sub(
            lambda piece: as_text(variables[piece[1]], f'"{piece[1]}"') if piece[1] else piece[0][0],
            value["$text"],
        )
    return {key: bind(item, variables) for key, item in value.items()}


def as_text(value: Any, label: str) -> str:
    if value is None or isinstance(value, list | dict):
        raise ModelError(f"{label} is null, a list or an object, so it cannot be put in text.")
    return value if isinstance(value, str) else canonical(value)
