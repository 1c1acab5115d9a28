"""Finds the public method at a dotted path."""

import difflib
from typing import Any

from .run import Failure


def _fold(name: str) -> str:
    return name.replace("_", "").lower()


def find_method(client: Any, path: str) -> Any:
    found = client
    for segment in path.split("."):
        found = _member(found, segment, path)
    if not callable(found):
        raise Failure("missing", f'"{path}" is not a method: it holds a {type(found).__name__}')
    return found


def _member(holder: Any, segment: str, path: str) -> Any:
    if not segment.startswith("_") and (member := getattr(holder, segment, None)) is not None:
        return member
    public = [name for name in dir(holder) if not name.startswith("_")]
    fitting = [name for name in public if _fold(name) == _fold(segment)]
    if len(fitting) == 1:
        return getattr(holder, fitting[0])
    if fitting:
        raise Failure("missing", f'"{segment}" could be any of {", ".join(fitting)}')
    near = difflib.get_close_matches(segment, public, n=1)
    hint = f'; the nearest to "{segment}" is "{near[0]}"' if near else ""
    raise Failure("missing", f'no handler and no public method "{path}"{hint}')
