"""The named fields that a caller can read on an object."""

import dataclasses
import enum
import functools
import sys
import types
from collections.abc import Container, Mapping
from typing import Any

from .methods import fold
from .private import is_given, is_model, is_tool, looked_up, private_data, private_fields
from .responses import is_http_response

LIBRARIES = {"httpx", "httpx2", "httpcore", "httpcore2", "h11", "requests", "urllib3", "aiohttp", "anyio"}
LIBRARIES |= {"pydantic", "pydantic_core", *sys.stdlib_module_names}
_MACHINERY = {*LIBRARIES, "multidict", "stripe"}
"""Their containers and records keep all data in their entries. Stripe's have properties for the API key."""

_PYDANTIC_MEMBERS = ("model_computed_fields", "model_extra", "model_fields", "model_fields_set")
_TO_COME = ("__iter__", "__aiter__", "__await__", "add_done_callback")
_WIRE_NAMES = ("_id", "_rev", "_etag", "_links", "_embedded", "_meta", "__typename")
"""Fields of MongoDB, CouchDB, HAL, GraphQL and the like, which only look private."""
_BESIDE_ID = ("_index", "_key", "_score", "_source", "_type", "_version", "__v")


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


@functools.lru_cache(maxsize=1024)
def _class_fields(kind: type, own: bool) -> list[str]:
    """The public slots, properties and default values of a class. Names in capitals are its constants."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__[:-1]):
        if package_of(base) not in (_MACHINERY if own else ("builtins",)):
            found |= vars(base)
    readable = (property, functools.cached_property, types.MemberDescriptorType, types.GetSetDescriptorType)
    default = (str, int, float, type(None), enum.Enum)
    return [
        name
        for name, member in found.items()
        if name[0] != "_"
        and (isinstance(member, readable) or (isinstance(member, default) and not name.isupper()))
    ]


def public_fields(value: Any, *, own: bool = False) -> dict[str, Any]:
    held = getattr(value, "__dict__", {})
    fields = {} if held is value else {name: item for name, item in held.items() if not name.startswith("_")}
    return _with_class_fields(value, fields, own=own)


def own_fields(value: Any) -> dict[str, Any]:
    """The data that an SDK has added to a list, a mapping, a string or a stream."""
    if package_of(type(value)) in _MACHINERY:
        return {}
    fields = public_fields(value, own=True)
    return {name: item for name, item in fields.items() if not _is_unset(item) and not _is_machinery(item)}


def _is_machinery(value: Any) -> bool:
    if is_given(value) or is_http_response(value):
        return True
    if any(hasattr(type(value), name) for name in _TO_COME) or not is_tool(value):
        return False
    return package_of(type(value)) in LIBRARIES or not public_fields(value)


def _with_class_fields(
    value: Any, fields: dict[str, Any], skip: Container[str] = (), *, own: bool = False
) -> dict[str, Any]:
    for name in _class_fields(type(value), own):  # type: ignore[arg-type]
        if name in skip:
            continue
        try:
            fields[name] = getattr(value, name)
        except Exception:
            continue  # An unset slot, or a property with nothing to give.
    return {name: item for name, item in fields.items() if not _is_function(item)}


def _is_function(value: Any) -> bool:
    return callable(value) and (isinstance(value, type | functools.partial) or hasattr(value, "__qualname__"))


def _model_fields(model: Any) -> dict[str, Any]:
    """A pydantic model by its wire names. A field that was never set counts if its default is a value."""
    kind = type(model)
    declared = getattr(kind, "model_fields", None) or kind.__fields__
    given = (
        model.__pydantic_fields_set__ if hasattr(model, "__pydantic_fields_set__") else model.__fields_set__
    )
    fields = {}
    for name, item in (vars(model) | (getattr(model, "__pydantic_extra__", None) or {})).items():
        field = declared.get(name)
        if (
            name in given
            or (field is None and name[0] != "_")
            or (field and item is not None and not _is_unset(item))
        ):
            alias = field and (getattr(field, "serialization_alias", None) or field.alias)
            fields[alias or name] = item
    computed = getattr(kind, "model_computed_fields", {})
    fields |= {field.alias or name: getattr(model, name) for name, field in computed.items()}
    return _with_class_fields(model, {}, skip={*declared, *computed, *_PYDANTIC_MEMBERS}) | fields


def _is_unset(value: Any) -> bool:
    return type(value).__name__.lstrip("_") in ("Unset", "UnsetType", "NotGiven")


def is_record(value: Any) -> bool:
    """Whether it is named fields, whatever iterating it does: that gives keys, pairs or a refusal."""
    kind = type(value)
    if is_model(kind) or hasattr(kind, "to_dict") or _is_keyed(kind):
        return True
    return any(isinstance(each, Mapping) for each in looked_up(value))


def _is_keyed(kind: type) -> bool:
    return callable(getattr(kind, "keys", None)) and hasattr(kind, "__getitem__")


def fields_of(value: Any) -> Mapping[Any, Any]:
    kind = type(value)
    if is_model(kind):
        return _model_fields(value)
    is_declared = dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__")
    if hasattr(kind, "to_dict") and not is_declared:
        fields = _exported(value)
    else:
        fields = public_fields(value)
        if _is_keyed(kind):
            fields |= dict(value)
        elif entries := _entries(value):
            shown = set(map(fold, fields))
            fields |= {name: item for name, item in entries.items() if fold(str(name)) not in shown}
        if hasattr(kind, "to_dict") and private_data(value):
            fields |= _beyond(value.to_dict(), fields)
    if fields or is_declared:
        fields |= _wire_fields(value, fields)
    return {name: item for name, item in fields.items() if not _is_unset(item)}


def _exported(value: Any) -> dict[Any, Any]:
    """`to_dict()` spells the names, and may leave out a None. The values are those that a caller reads."""
    fields, exported = own_fields(value), dict(value.to_dict())
    fields.pop("local_vars_configuration", None)  # OpenAPI Generator puts the client's settings there.
    values = {fold(name): item for name, item in fields.items()}
    left_out = {name: item for name, item in _beyond(fields, exported).items() if item is not None}
    return {name: values.get(fold(str(name)), item) for name, item in exported.items()} | left_out


def _beyond(more: Mapping[Any, Any], fields: Mapping[Any, Any]) -> dict[Any, Any]:
    """Those of `more` that are not among the fields, in another spelling or under another name."""
    names, others = ({fold(str(name)) for name in each} for each in (fields, more))
    renamed = [id(item) for name, item in fields.items() if fold(str(name)) not in others]
    found = {}
    for name, item in more.items():
        if fold(str(name)) in names:
            continue
        if id(item) in renamed:
            renamed.remove(id(item))
        else:
            found[name] = item
    return found


def _entries(value: Any) -> dict[Any, Any]:
    """What a wrapper answers with, when it is asked for a name or an index."""
    entries: dict[Any, Any] = {}
    for held in looked_up(value):
        if isinstance(held, Mapping):
            entries |= held
        elif isinstance(held, list | tuple):
            is_indexed = hasattr(type(value), "__getitem__") and not hasattr(type(value), "__iter__")
            entries |= {"items": held} if is_indexed else {}
        elif package_of(type(held)) not in LIBRARIES or isinstance(held, types.SimpleNamespace):
            entries |= fields_of(held)
    return entries


def _wire_fields(value: Any, fields: Mapping[Any, Any]) -> dict[str, Any]:
    """One that has a public namesake, as `_id` beside `id`, is only where that is kept."""
    private = private_fields(value)
    names = _WIRE_NAMES + _BESIDE_ID if "_id" in private and "id" not in fields else _WIRE_NAMES
    return {
        name: item
        for name, item in private.items()
        if name in names and name.lstrip("_") not in fields and not is_tool(item)
    }
