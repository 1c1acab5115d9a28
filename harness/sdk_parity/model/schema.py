"""Checks a value against a published JSON Schema, and words the first fault."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs

from . import jsontext
from .errors import suggest

SCHEMAS = Path(__file__).parent.parent / "schemas"

_TYPES = {"array": "a list", "object": "an object", "integer": "a whole number", "boolean": "true or false"}


class Invalid(Exception):
    """A fault at a place in a JSON value."""

    def __init__(self, place: tuple[str | int, ...], cause: str) -> None:
        self.place = place
        self.cause = cause

    def under(self, *keys: str | int) -> "Invalid":
        return Invalid((*keys, *self.place), self.cause)


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())
    return schema


@cache
def _validator(name: str, definition: str) -> jsonschema_rs.Validator:
    schema = load_schema(name)
    if definition:
        schema = {"$schema": schema["$schema"], "$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    return jsonschema_rs.validator_for(schema)


def validate(value: Any, name: str, definition: str = "") -> None:
    validator = _validator(name, definition)
    try:
        if validator.is_valid(value):
            return
        errors = list(validator.iter_errors(value))
    except ValueError:
        # The validator holds neither lone surrogates nor deep values. Its rules look at neither.
        errors = list(validator.iter_errors(_tamed(value, 16)))
    if errors:
        # A misspelt key also leaves a required one missing; the misspelling is the cause.
        first = min(errors, key=lambda error: error.schema_path[-1] != "additionalProperties")
        raise _worded(first, load_schema(name))


def _tamed(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return [_tamed(item, depth - 1) for item in value] if depth else []
    if isinstance(value, dict):
        return {_tamed(key, 0): _tamed(item, depth - 1) for key, item in value.items()} if depth else {}
    return value


def _worded(error: jsonschema_rs.ValidationError, schema: Any) -> Invalid:
    place = tuple(error.instance_path)
    *steps, keyword = error.schema_path
    for step in steps:
        schema = schema[int(step) if isinstance(schema, list) else str(step)]
    if keyword == "additionalProperties":
        assert isinstance(error.instance, dict)
        key = next(key for key in error.instance if key not in schema["properties"])
        return Invalid((*place, key), f'unknown key "{key}".{suggest(key, schema["properties"])}')
    if keyword == "required":
        assert isinstance(error.instance, dict)
        key = next(key for key in schema["required"] if key not in error.instance)
        return Invalid(place, f'"{key}" is missing.')
    name = next((key for key in reversed(place) if isinstance(key, str)), "")
    subject = f'"{name}"' if name else "the top level"
    if place and isinstance(place[-1], int):
        subject = f"item {place[-1] + 1} of {subject}"
    found = jsontext.dumps(error.instance, spaced=True)
    found = found if len(found) <= 40 else found[:39] + "…"
    if "title" in schema:
        wanted = schema["title"]
    elif keyword == "type":
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        wanted = " or ".join(_TYPES.get(kind, "null" if kind == "null" else f"a {kind}") for kind in types)
    elif keyword in ("enum", "const"):
        wanted = " or ".join(map(jsontext.dumps, schema.get("enum") or [schema["const"]]))
    else:
        return Invalid(place, f"{subject}: {error.message}.")
    return Invalid(place, f"{subject} must be {wanted}, not {found}.")
