"""What Swagger 2.0 says in its own way. Places stay those of the document as it was written."""

from dataclasses import replace

from ._media_types import FORM, MULTIPART, is_json, media_type
from ._references import Place
from ._values import MISSING

_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


def parameter_style(parameter: Place, default: str) -> tuple[str, bool]:
    """Its `collectionFormat`, as a style and whether it explodes."""
    name = parameter.mapping().get("collectionFormat")
    return _STYLES.get(str(name), default), name == "multi"


def parameter_schema(parameter: Place) -> Place:
    """A parameter is its own schema, but for `required`, which is a flag there."""
    return replace(parameter, value={k: v for k, v in parameter.mapping().items() if k != "required"})


def body_types(operation: Place) -> list[str]:
    """A form's type in `consumes` is for `formData`, and says nothing of a body."""
    names = _types(operation, "consumes")
    return [name for name in names if media_type(name) not in (FORM, MULTIPART)] or ["application/json"]


def form_types(operation: Place, fields: list[Place]) -> list[str]:
    if any(field.mapping().get("type") == "file" for field in fields):
        return [MULTIPART]
    return [name for name in _types(operation, "consumes") if media_type(name) in (FORM, MULTIPART)] or [FORM]


def response_content(operation: Place, response: Place) -> list[tuple[str, Place]]:
    """Each type that the response may have, with the object that holds its schema."""
    schema = response.child("schema").followed()
    if schema.value is MISSING:
        return []
    names = _types(operation, "produces") or ["*/*"]
    kind = schema.mapping().get("type")
    if kind == "file":
        return [(name, replace(response, value={})) for name in names]
    # `produces` is said once for all statuses, and an operation that gives text still gives errors as JSON.
    has_json = kind == "string" or any(is_json(name) or "*" in name for name in names)
    is_xml = any("xml" in name for name in names)
    return [(name, response) for name in (names if has_json or is_xml else ["application/json"])]


def _types(operation: Place, key: str) -> list[str]:
    owner = operation if key in operation.mapping() else Place(operation.document, "#", operation.document)
    return sorted(item.value for item in owner.child(key).items() if isinstance(item.value, str))
