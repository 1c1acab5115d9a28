"""Finds the public method at a dotted path, and its names for the input."""

import builtins
import functools
import inspect
import keyword
from typing import Any

from .run import Failure

_RESERVED = frozenset({*keyword.kwlist, *dir(builtins)})


def fold(name: str) -> str:
    return name.replace("_", "").lower()


def find_method(client: Any, path: str) -> Any:
    return _descend(client, path.split("."), path)


def _descend(holder: Any, segments: list[str], path: str) -> Any:
    if not segments:
        if not callable(holder):
            raise Failure("missing", f'"{path}" is not a method: it holds a {type(holder).__name__}')
        return holder
    segment, *rest = segments
    failures = []
    if not segment.startswith("_") and (member := getattr(holder, segment, None)) is not None:
        try:
            return _descend(member, rest, path)
        except Failure as failure:
            failures.append(failure)  # A submodule `emails` may stand beside the class `Emails`.
    public = [name for name in dir(holder) if not name.startswith("_")]
    found = {}
    for name in public:
        if fold(name) == fold(segment) and not (failures and name == segment):
            try:
                found[name] = _descend(getattr(holder, name), rest, path)
            except Failure as failure:
                failures.append(failure)
    if len(found) > 1:
        raise Failure("missing", f'"{segment}" could be any of {", ".join(found)}')
    if found:
        return found.popitem()[1]
    if failures:
        raise failures[-1]
    import difflib

    near = difflib.get_close_matches(segment, public, n=1)
    hint = f'; the nearest to "{segment}" is "{near[0]}"' if near else ""
    raise Failure("missing", f'no handler and no public method "{path}"{hint}')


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
