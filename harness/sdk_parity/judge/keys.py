"""Tells when a key of a result is a language's spelling of a key in the contract."""

import builtins
import keyword
import re
from collections.abc import Collection
from functools import lru_cache

from ..model.names import fold, snake

_TAKEN = frozenset({*keyword.kwlist, *dir(builtins)})


def renamed(key: str, wanted: Collection[str]) -> str:
    """The wanted key that this is the camelCase of, or else its own snake_case."""
    if key in wanted or not _is_camel(key):
        return key
    name = snake(key)
    if name in wanted:
        return name
    return next((each for each in wanted if _spells(key, each)), name)


@lru_cache(maxsize=65536)
def _is_camel(key: str) -> bool:
    return key.isidentifier() and "_" not in key.lstrip("_") and key != key.lower()


@lru_cache(maxsize=65536)
def _spells(key: str, name: str) -> bool:
    """Each word of the name starts with a capital, and any other capital is part of an acronym."""
    if fold(key) != fold(name) or name != name.lower() or len(key) != len(fold(name)):
        return False
    key = key.lstrip("_")
    starts, offset = set(), 0
    for word in name.lstrip("_").split("_"):
        starts.add(offset)
        offset += len(word)
    if any(key[index : index + 1].islower() for index in starts - {0}):
        return False
    inner = (index for index, letter in enumerate(key) if letter.isupper() and index not in starts)
    return not any(key[index - 1].islower() for index in inner)


@lru_cache(maxsize=65536)
def stands_for(attribute: str, alias: str) -> bool:
    """Whether an attribute is as near to its wire name as the language allows, as `from_` is to `from`."""
    if not alias.isidentifier() or alias.startswith("_") or alias in _TAKEN:
        return True
    return is_respelling(attribute, alias) or attribute.endswith(f"_{snake(alias)}")


def is_respelling(one: str, other: str) -> bool:
    return _letters(one) == _letters(other)


@lru_cache(maxsize=65536)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
