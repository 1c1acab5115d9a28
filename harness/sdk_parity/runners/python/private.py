"""What an object keeps to itself: its way to the service, or data that only its methods hand out."""

import datetime
import dis
import enum
import inspect
import numbers
import os
import re
import types
import uuid
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from .responses import is_http_response

GIVEN: list[Any] = []
"""The config and the client of the running case. A result may refer to them, and they are no data of it."""

_VALUES = (Mapping, Sequence, Set, numbers.Number, enum.Enum, uuid.UUID, os.PathLike)
_TIMES = (datetime.date, datetime.time, datetime.timedelta)
_CONVERSION = re.compile(r"(to|as|from)_\w+|dict|json|copy")
_READS = {"get", "copy", "deepcopy", "dict", "list", "tuple", "str", "getattr", "json", "dumps", "loads"}
_LOOKUPS = ("__getattr__", "__getattribute__", "__getitem__")


def is_model(kind: type) -> bool:
    return hasattr(kind, "__pydantic_fields_set__") or hasattr(kind, "__fields_set__")


def is_given(value: Any) -> bool:
    return any(value is each for each in GIVEN)


def private_fields(value: Any) -> dict[str, Any]:
    found = dict(getattr(value, "__dict__", {}))
    for base in type(value).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, types.MemberDescriptorType) and hasattr(value, name):
                found[name] = slot.__get__(value)
    return {name: item for name, item in found.items() if name[:1] == "_" and not name.endswith("__")}


def _methods(kind: type) -> Iterator[tuple[str, Any]]:
    for base in kind.__mro__[:-1]:
        for name, member in vars(base).items():
            if (name[0] != "_" or name in _LOOKUPS) and callable(member) and not isinstance(member, type):
                yield name, member


def is_tool(value: Any) -> bool:
    """Whether it is there to do something, as a client, a connection or a callback is."""
    if is_given(value):
        return True
    if value is None or isinstance(value, _VALUES + _TIMES) or is_model(type(value)):
        return False
    names = (name for name, _ in _methods(type(value)) if name not in _LOOKUPS)
    return (
        callable(value) or inspect.ismodule(value) or any(not _CONVERSION.fullmatch(name) for name in names)
    )


def _is_link(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith(("http://", "https://"))
    return is_tool(value) and not is_http_response(value)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, dict | list | tuple | set) and not value)


def private_data(value: Any) -> dict[str, Any]:
    return {
        name: item for name, item in private_fields(value).items() if not (_is_link(item) or _is_empty(item))
    }


def mentions(method: Any) -> set[str]:
    """The attributes and globals that a method names."""
    code = getattr(inspect.unwrap(method), "__code__", None)
    return {*code.co_names, *(each for each in code.co_consts if type(each) is str)} if code else set()


def _handed_out(method: Any, private: Mapping[str, Any]) -> list[Any]:
    """The private values that a method only returns. It is not called: it might send a request."""
    code = getattr(inspect.unwrap(method), "__code__", None)
    used = [private[name] for name in code.co_names if name in private] if code else []
    if code is None or not used or any(map(is_given, used)):
        return []
    steps = {each.opname for each in dis.get_instructions(code)}
    if steps & {"STORE_ATTR", "STORE_SUBSCR", "DELETE_SUBSCR"}:
        return []
    calls = any(step.startswith("CALL") for step in steps)
    if calls and (any(map(_is_link, used)) or not set(code.co_names) <= {*private, *_READS}):
        return []
    return [each for each in used if not _is_empty(each)]


def looked_up(value: Any) -> list[Any]:
    """The private values in which `value.name`, `value[name]` or `value.get(name)` look."""
    kind = type(value)
    lookups = [found for name in _LOOKUPS if inspect.isfunction(found := getattr(kind, name, None))]
    get = getattr(kind, "get", None)
    if not lookups and not inspect.isfunction(get):
        return []
    private = private_fields(value)
    names = set().union(*map(mentions, lookups))
    found = [item for name, item in private.items() if name in names and not is_given(item)]
    return found + [item for item in (_handed_out(get, private) if get else ()) if isinstance(item, Mapping)]


def hides_data(value: Any, text: str | None) -> bool:
    """For an object with no public field: whether it is more than a handle, or than its `text`."""
    kind, private = type(value), private_fields(value)
    if is_given(value) or is_model(kind):
        return False
    handed = [item for _, method in _methods(kind) for item in _handed_out(method, private)]
    if text is not None:
        return any(str(item) not in text for item in handed)
    if handed or any(map(_is_link, private.values())):
        return bool(handed)
    is_native = not hasattr(value, "__dict__") and not hasattr(kind, "__slots__") and kind is not object
    answers = not private and any(name in _LOOKUPS for name, _ in _methods(kind))
    return bool(private_data(value)) or ((is_native or answers) and not callable(value))
