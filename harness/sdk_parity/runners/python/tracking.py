"""Stand-ins for a client and its handles, which note each method that is called through them."""

import functools
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

from .members import Place, is_handle, is_public, is_resource

_FORWARDED = (
    "iter",
    "aiter",
    "next",
    "anext",
    "len",
    "bool",
    "contains",
    "getitem",
    "setitem",
    "delitem",
    "exit",
    "aexit",
    "eq",
    "hash",
    "str",
    "repr",
    "dir",
    "setattr",
    "delattr",
)


class _State(typing.NamedTuple):
    tracker: "Tracker"
    value: Any
    place: Place
    """Where its members are, or, if it has none to track, the object whose method gave it."""
    path: tuple[str, ...]
    """The path of what calling, awaiting or entering it gives."""
    method: bool = False


def _state(proxy: Any) -> _State:
    return typing.cast(_State, object.__getattribute__(proxy, "state"))


class _Proxy:
    def __init__(self, state: _State) -> None:
        object.__setattr__(self, "state", state)

    def __getattribute__(self, name: str) -> Any:
        tracker, value, place, *_ = _state(self)
        member = getattr(value, name)
        if name in _FOLLOWED:
            return object.__getattribute__(self, name)
        return tracker.member(place, name, member) if place.value is value else member


def _call(proxy: Any, /, *args: Any, **keywords: Any) -> Any:
    tracker, function, place, path, method = _state(proxy)
    given = [tracker.argument(place, path, each) for each in args]
    named = {name: tracker.argument(place, path, each) for name, each in keywords.items()}
    if method:
        tracker.note(path, function, given, named)
    return tracker.follow(place, path, function(*given, **named))


def _enter(proxy: Any) -> Any:
    tracker, value, place, path, _ = _state(proxy)
    return tracker.follow(place, path, value.__enter__())


def _aenter(proxy: Any) -> Any:
    tracker, value, place, path, _ = _state(proxy)
    return tracker.awaited(place, path, value.__aenter__())


def _await(proxy: Any) -> Any:
    tracker, value, place, path, _ = _state(proxy)
    return tracker.awaited(place, path, value).__await__()


_FOLLOWED = {"__call__": _call, "__enter__": _enter, "__aenter__": _aenter, "__await__": _await}


def _forward(name: str) -> Callable[..., Any]:
    def method(proxy: Any, *args: Any) -> Any:
        value = _state(proxy).value
        return getattr(type(value), name)(value, *map(real, args))

    return method


@functools.cache
def _proxy_class(kind: type) -> Any:
    """Python looks special methods up on the class, so it has those of the real one, and no others."""
    special = {f"__{name}__": _forward(f"__{name}__") for name in _FORWARDED} | _FOLLOWED
    present = {name for base in kind.__mro__ for name, member in vars(base).items() if member is not None}
    members = {name: method for name, method in special.items() if name in present}
    # `dataclasses.asdict` and `attrs.asdict` look on the class too.
    members |= {
        name: getattr(kind, name) for name in ("__dataclass_fields__", "__attrs_attrs__") if name in present
    }
    return type(kind.__name__, (_Proxy,), {**members, "__module__": kind.__module__})


def real(value: Any, depth: int = 8) -> Any:
    """The value without stand-ins. A container that holds none stays the same object."""
    kind = type(value)
    if issubclass(kind, _Proxy):
        return _state(value).value
    if depth and kind in (list, tuple, dict):
        items = list(value.values() if kind is dict else value)
        bare = [real(item, depth - 1) for item in items]
        if any(one is not other for one, other in zip(items, bare, strict=True)):
            return kind(zip(value, bare, strict=True) if kind is dict else bare)
    return value


def _parameters(function: Any, args: list[Any], keywords: dict[str, Any]) -> dict[str, list[str]] | None:
    """The optional parameters and those that were passed, or None if the signature refuses the call."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return {}
    try:
        passed = [*signature.bind(*args, **keywords).arguments, *keywords]
    except TypeError:
        # A decorator may supply arguments, so only a bare function's signature is the last word.
        return {} if hasattr(function, "__wrapped__") else None
    optional = []
    for name, parameter in signature.parameters.items():
        if parameter.default is not parameter.empty:
            optional.append(name)
        elif parameter.kind is parameter.VAR_KEYWORD:
            for unpacked in typing.get_args(parameter.annotation):
                optional += sorted(getattr(unpacked, "__optional_keys__", ()))
    return {"optional": optional, "passed": [name for name in optional if name in passed]}


class Tracker:
    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.handles: dict[tuple[tuple[str, ...], type], Place] = {}
        self._callbacks: dict[Any, Any] = {}

    def track(self, place: Place) -> Any:
        return self._proxy(place.value, place, place.path)

    def member(self, place: Place, name: str, value: Any) -> Any:
        if not is_public(place.value, name):
            return value
        path, method = (*place.path, name), place.offers(name, value)
        if is_resource(place.value, value):
            place = place.child(value, path)
            return self._proxy(value, place, path if method else place.path, method)
        return self._proxy(value, place, path, method) if method else value

    def note(self, path: tuple[str, ...], function: Any, args: list[Any], keywords: dict[str, Any]) -> None:
        if (parameters := _parameters(function, args, keywords)) is not None:
            call = {"path": ".".join(path), **parameters}
            if call not in self.calls:
                self.calls.append(call)

    def follow(self, place: Place, path: tuple[str, ...], value: Any) -> Any:
        """What a method gave: tracked if it is a handle, or may give one."""
        value = real(value, 0)
        if inspect.iscoroutine(value):
            return self.awaited(place, path, value)
        if is_handle(value):
            handle = place.child(value, path)
            if handle.path == path:
                self.handles[path, type(value)] = handle
            return self.track(handle)
        kind = type(value)
        opens = hasattr(kind, "__enter__") or hasattr(kind, "__aenter__") or hasattr(kind, "__await__")
        streams = hasattr(kind, "__next__") or hasattr(kind, "__aiter__")
        return self._proxy(value, place, path) if opens and not streams else value

    async def awaited(self, place: Place, path: tuple[str, ...], awaitable: Any) -> Any:
        return self.follow(place, path, await awaitable)

    def argument(self, place: Place, path: tuple[str, ...], value: Any) -> Any:
        """A method may hand its handle to a callback."""
        if type(value) is not types.FunctionType:
            return real(value)

        def tracked(*args: Any, **keywords: Any) -> Any:
            return real(value(*(self.follow(place, path, each) for each in args), **keywords))

        async def tracked_async(*args: Any, **keywords: Any) -> Any:
            return real(await tracked(*args, **keywords))

        wrapper = tracked_async if inspect.iscoroutinefunction(value) else tracked
        return self._callbacks.setdefault(value, functools.wraps(value)(wrapper))

    def _proxy(self, value: Any, place: Place, path: tuple[str, ...], method: bool = False) -> Any:
        return _proxy_class(type(value))(_State(self, value, place, path, method))  # type: ignore[arg-type]
