"""`{"$from": name}`: finding references and putting values in their place."""

from collections.abc import Mapping
from typing import Any

from ._errors import ModelError


def references(value: object, place: str) -> tuple[str, ...]:
    """The names that `value` refers to, sorted."""
    if isinstance(value, dict) and "$from" in value:
        if len(value) != 1 or not isinstance(value["$from"], str):
            raise ModelError(f"{place}: $from must be a name, alone in its object.")
        return (value["$from"],)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return tuple(sorted({name for item in items for name in references(item, place)}))


def bind(value: Any, variables: Mapping[str, Any]) -> Any:
    """A bound value is data: a `$from` that a service sent is not followed."""
    if isinstance(value, list):
        return [bind(item, variables) for item in value]
    if not isinstance(value, dict):
        return value
    if "$from" in value:
        return variables[value["$from"]]
    return {key: bind(item, variables) for key, item in value.items()}
