"""Finds the public method at a dotted path."""

from typing import Any

from .run import Failure


def _fold(name: str) -> str:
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
        if _fold(name) == _fold(segment) and not (failures and name == segment):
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
