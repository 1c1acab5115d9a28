"""Tells methods, resources and handles from data, and lists the methods under an object."""

import enum
import functools
import inspect
import re
import types
from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from .fields import is_model
from .responses import LIBRARIES
from .run import Failure

OBJECTS = 50_000

_CONVERSION = re.compile(r"(to|from|as)_?(dict|json|str|string)|dict|json")
_DATA = (BaseException, Mapping, Sequence, Set, Iterator, enum.Enum, int, float)


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in LIBRARIES


def _class_of(value: Any) -> type:
    return value if isinstance(value, type) else type(value)


def _own(kind: type) -> set[str]:
    return {name for base in kind.__mro__ if not _is_library(base.__module__) for name in vars(base)}


@functools.cache
def _inherited(kind: type) -> frozenset[str]:
    """The names that a class has from the language or a library alone."""
    own = _own(kind)
    if is_model(kind):
        # Its validators, and its versions of pydantic's own methods, are not for the caller.
        own = {name for name in own if inspect.isfunction(inspect.getattr_static(kind, name, None))}
        own -= {name for base in kind.__mro__ if _is_library(base.__module__) for name in vars(base)}
    return frozenset(dir(kind)) - own


def is_public(holder: Any, name: str) -> bool:
    return not name.startswith("_") and name not in _inherited(_class_of(holder))


def _names(holder: Any) -> list[str]:
    return sorted(name for name in {*dir(holder), *_lazy_names(holder)} if is_public(holder, name))


def _lazy_names(holder: Any) -> Iterator[str]:
    """Names that `__getattr__` may answer to: annotations, and the entries of the tables around it."""
    hook = getattr(holder if isinstance(holder, types.ModuleType) else type(holder), "__getattr__", None)
    if not isinstance(hook, types.FunctionType) or _is_library(hook.__module__):
        return
    tables = [getattr(base, "__annotations__", None) for base in type(holder).__mro__]
    for scope in (hook.__globals__, getattr(holder, "__dict__", {}), *map(vars, type(holder).__mro__)):
        tables += [table for name, table in scope.items() if not name.startswith("__")]
    for table in tables:
        if isinstance(table, dict | set | frozenset | list | tuple):
            yield from (name for name in table if isinstance(name, str) and name.isidentifier())


def is_method(holder: Any, name: str, value: Any) -> bool:
    if not callable(value) or isinstance(value, type):
        return False
    if inspect.isroutine(value) and hasattr(_class_of(holder), name):
        return True
    function = value.func if isinstance(value, functools.partial) else value
    return not _is_library(getattr(function, "__module__", None) or "builtins")


def is_resource(holder: Any, value: Any) -> bool:
    if isinstance(value, types.ModuleType):
        inside = not isinstance(holder, types.ModuleType) or value.__name__.startswith(f"{holder.__name__}.")
        return inside and not _is_library(value.__name__)
    kind = _class_of(value)
    if issubclass(kind, _DATA) or is_model(kind):
        return False
    return kind is types.SimpleNamespace or not _is_library(kind.__module__)


def is_handle(value: Any) -> bool:
    """What can be iterated or indexed is a stream, a download, a page or a record."""
    protocols = ("__iter__", "__aiter__", "__getitem__", "iter_bytes")
    if is_model(kind := type(value)):
        # Every pydantic model can be iterated, so only what its own classes add tells.
        own = _own(kind)
        methods = (name for name in own if is_public(kind, name) and not _CONVERSION.fullmatch(name))
        return own.isdisjoint(protocols) and any(methods)
    if not is_resource(None, value) or any(hasattr(type(value), name) for name in protocols):
        return False
    return _has_methods(value, set())


def _has_methods(holder: Any, seen: set[int]) -> bool:
    """Reads no property, since the case is still running. One that is there may give a resource."""
    seen.add(id(holder))
    for name in _names(holder):
        member = inspect.getattr_static(holder, name, None)
        if isinstance(member, types.MemberDescriptorType):
            member = getattr(holder, name, None)
        if isinstance(member, property | functools.cached_property):
            return True
        if is_method(holder, name, member) and not _CONVERSION.fullmatch(name):
            return True
        if id(member) not in seen and is_resource(holder, member) and _has_methods(member, seen):
            return True
    return callable(holder) or hasattr(type(holder), "__getattr__")


class Place(NamedTuple):
    """An object, and the way to it from the client."""

    value: Any
    path: tuple[str, ...] = ()
    parent: "Place | None" = None

    def child(self, value: Any, path: tuple[str, ...]) -> "Place":
        """A way back to an object above, or to a copy of it, keeps that object's path."""
        above: Place | None = self
        while above is not None:
            if above.value is value or _is_copy(above.value, value):
                return above._replace(value=value)
            above = above.parent
        return Place(value, path, self)

    def offers(self, name: str, value: Any) -> bool:
        """Whether that member is a method. Below the client, one that only converts data is not."""
        return is_method(self.value, name, value) and not (self.path and _CONVERSION.fullmatch(name))


def _is_copy(one: Any, other: Any) -> bool:
    if type(one) is not type(other) or isinstance(one, type | types.ModuleType):
        return False
    return _names(one) == _names(other)


def _members(holder: Any) -> Iterator[tuple[str, Any]]:
    for name in _names(holder):
        try:
            value = getattr(holder, name)
        except Exception:
            continue  # A property with nothing to give.
        if inspect.iscoroutine(value):
            value.close()
        yield name, value


def list_methods(root: Place) -> Iterator[str]:
    """A path may cross once to a resource that has a shorter one, so that a web of them stays small."""
    queue = deque([(root, 0)])
    nearest: dict[int, Place] = {}
    for _ in range(OBJECTS):
        if not queue:
            return
        place, crossings = queue.popleft()
        for name, value in _members(place.value):
            path = (*place.path, name)
            if place.offers(name, value):
                yield ".".join(path)
            if is_resource(place.value, value) and (child := place.child(value, path)).path == path:
                crossed = crossings + (len(nearest.setdefault(id(value), child).path) < len(path))
                if crossed <= 1 or len(nearest[id(value)].path) > len(nearest[id(place.value)].path):
                    queue.append((child, crossed))
    raise Failure("limit", f"the client has more than the limit of {OBJECTS} resources")
