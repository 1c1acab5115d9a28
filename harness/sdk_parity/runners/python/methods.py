"""How a user would call a method: from async code or not, and with which names for the input."""

import builtins
import functools
import inspect
import keyword
from typing import Any

from .responses import by_class

_RESERVED = frozenset({*keyword.kwlist, *dir(builtins)})


def public_names(holder: object) -> list[str]:
    return [name for name in dir(holder) if not name.startswith("_")]


@by_class
def is_for_a_loop(kind: type, called: str) -> bool:
    """Whether the users of this class call that method, even a plain one, from async code."""
    if hasattr(kind, "__aenter__") != hasattr(kind, "__enter__"):
        return hasattr(kind, "__aenter__")
    members = {
        name: inspect.getattr_static(kind, name, None) for name in public_names(kind) if name != called
    }
    others = {name: inspect.unwrap(member) for name, member in members.items() if inspect.isfunction(member)}
    awaited = [
        name
        for name, method in others.items()
        if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)
    ]
    has_async_twin = bool(called) and any(called in name for name in awaited)
    return 2 * len(awaited) > len(others) and not has_async_twin


def named_for(method: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    """The input, with a word that Python has taken, such as `from`, spelled as the method spells it."""
    if _RESERVED.isdisjoint(keywords):
        return keywords
    try:
        spellings = _spellings(getattr(method, "__func__", method))
    except (TypeError, ValueError):
        return keywords  # It has no signature.
    return {
        name if spellings.get(name, name) in keywords else spellings[name]: item
        for name, item in keywords.items()
    }


@functools.lru_cache(maxsize=1024)
def _spellings(function: Any) -> dict[str, str]:
    names = inspect.signature(function).parameters
    words = {name.removeprefix("var_").strip("_"): name for name in names}
    return {word: name for word, name in words.items() if word in _RESERVED and word not in names}
