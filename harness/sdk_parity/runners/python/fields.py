"""What an object holds, and what it gives when it is asked by name or by key."""

import contextlib
import enum
import functools
import inspect
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .responses import by_class, is_library, package_of
from .run import NoRequests

_PROPERTIES = (property, functools.cached_property, types.GetSetDescriptorType)
_DEFAULTS = (str, int, float, type(None), enum.Enum)
_NO_SUCH_KEY = "parity_no_such_key"


class Layout(NamedTuple):
    """What a class declares."""

    stored: list[str]
    """Its slots, and its default values. Names in capitals are its constants."""
    properties: list[str]
    aliases: dict[str, str]
    declared: Mapping[str, Any]


def is_model(kind: type) -> bool:
    return hasattr(kind, "__pydantic_fields_set__") or hasattr(kind, "__fields_set__")


@by_class
def layout_of(kind: Any) -> Layout:
    members: dict[str, Any] = {}
    for base in reversed(kind.__mro__[:-1]):
        # A library's error that the SDK lets through has its status in a property.
        if package_of(base) != "builtins" if issubclass(kind, BaseException) else not is_library(base):
            members |= vars(base)
    declared = getattr(kind, "__pydantic_fields__", None) or {}
    if is_model(kind) and not declared:
        declared = kind.model_fields if hasattr(kind, "model_fields") else kind.__fields__
    computed = getattr(kind, "model_computed_fields", {})
    public = {name: member for name, member in members.items() if name[0] != "_" and name not in computed}
    stored = [name for name, member in members.items() if isinstance(member, types.MemberDescriptorType)]
    stored += [
        name for name, member in public.items() if isinstance(member, _DEFAULTS) and not name.isupper()
    ]
    aliases = {
        name: alias
        for name, field in {**declared, **computed}.items()
        if (alias := getattr(field, "serialization_alias", None) or field.alias) and alias != name
    }
    properties = [name for name, member in public.items() if isinstance(member, _PROPERTIES)]
    return Layout([*stored, *computed], properties, aliases, declared)


class Stored(NamedTuple):
    public: dict[str, Any]
    private: dict[str, Any]
    unset: list[str]


def stored_in(value: Any) -> Stored:
    layout = layout_of(type(value))
    held = getattr(value, "__dict__", None)
    found = {} if held is None or held is value else dict(held)
    for name in layout.stored:
        if name not in found:
            with contextlib.suppress(Exception), NoRequests():  # An empty slot, or a computed field.
                found[name] = getattr(value, name)  # attrs fills a cached property's slot on demand.
    if is_model(type(value)):
        return _of_model(value, found, layout)
    unset = [name for name, item in found.items() if name[:1] != "_" and _is_placeholder(item)]
    public = {name: item for name, item in found.items() if name[:1] != "_" and name not in unset}
    private = {name: item for name, item in found.items() if name[:1] == "_" and not name.endswith("__")}
    return Stored(public, private, unset)


def _of_model(model: Any, found: dict[str, Any], layout: Layout) -> Stored:
    given = getattr(model, "__pydantic_fields_set__", None)
    given = model.__fields_set__ if given is None else given
    public, unset = {}, []
    for name, item in found.items():
        if name in layout.declared and ((item is None and name not in given) or _is_placeholder(item)):
            unset.append(name)
        elif name[0] != "_" or name in given:
            public[name] = item
    return Stored(public | (getattr(model, "__pydantic_extra__", None) or {}), {}, unset)


@by_class
def _may_be_placeholder(kind: Any) -> bool:
    is_bare = kind.__base__ is object or is_model(kind)
    return is_bare and not is_library(kind) and hasattr(kind, "__bool__") and not layout_of(kind).stored


def _is_placeholder(value: object) -> bool:
    """An object that holds nothing and is false stands for a value that was never given."""
    return _may_be_placeholder(type(value)) and not getattr(value, "__dict__", None) and not value


def entries_of(value: Any, private: dict[str, Any]) -> dict[Any, Any] | None:
    """What it gives by key, if it does. Takes from `private` the mappings that this shows."""
    kind = type(value)
    if isinstance(value, tuple):
        return dict(value._asdict()) if hasattr(kind, "_asdict") else None  # type: ignore[attr-defined]
    held = {name: item for name, item in private.items() if isinstance(item, Mapping)}
    entries = None
    if callable(getattr(kind, "keys", None)) and hasattr(kind, "__getitem__"):
        entries = dict(value.items()) if isinstance(value, Mapping) else _asked(lambda: dict(value))
    if entries is None:
        for mapping in held.values():
            if (answers := _answers(value, mapping)) is not None:
                entries = (entries or {}) | answers
    for name, mapping in held.items():
        if entries is not None and all(key in entries for key in mapping):
            del private[name]
    return entries


def _answers(value: Any, mapping: Mapping[Any, Any]) -> dict[Any, Any] | None:
    """What a wrapper gives for the keys of a mapping, if it knows them all and does not know any key."""
    kind = type(value)
    if not mapping and (hasattr(kind, "__iter__") or hasattr(kind, "__aiter__")):
        return None
    for name in ("__getitem__", "__getattr__", "get"):
        method = getattr(kind, name, None)
        if not inspect.isfunction(method) or inspect.iscoroutinefunction(method):
            continue
        ask = functools.partial(method, value)
        if _asked(ask, _NO_SUCH_KEY) is not None or (name == "get" and not mapping):
            continue
        answers = {key: _asked(ask, key) for key in list(mapping)}
        known = [answer is not None for key, answer in answers.items() if mapping[key] is not None]
        if all(known):
            return answers
    return None


def _asked(ask: Callable[..., Any], *key: object) -> Any:
    answer = None
    with contextlib.suppress(Exception), NoRequests():
        answer = ask(*key)
    if inspect.iscoroutine(answer):
        answer.close()
        return None
    return answer
