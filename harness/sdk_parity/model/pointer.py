"""JSON Pointers, which name the place of a difference."""

from collections.abc import Iterator

from .values import ABSENT, Matcher, Value, named_members


def child(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def split(pointer: str) -> list[str]:
    return [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]


def covers(outer: str, inner: str) -> bool:
    return inner == outer or inner.startswith(outer + "/")


def member(value: Value, step: str) -> Value:
    if isinstance(value, list):
        return value[int(step)] if step.isdecimal() and int(step) < len(value) else ABSENT
    return named_members(value).get(step, ABSENT)  # type: ignore[no-any-return]


def value_at(value: Value, pointer: str) -> Value:
    for step in split(pointer):
        value = member(value, step)
    return value


def leaves(value: Value, at: str = "") -> Iterator[tuple[str, Value]]:
    """Each value that holds no other, with its place."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{at}/{index}")
    elif isinstance(value, dict) or (isinstance(value, Matcher) and value.kind == "$contains"):
        for key, item in named_members(value).items():
            yield from leaves(item, child(at, key))
    else:
        yield at, value
