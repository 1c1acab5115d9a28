"""The spellings of one name across languages."""

import re
from functools import lru_cache

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))")
_AFTER_UNDERSCORE = re.compile(r"(?<=[^_])_([a-z0-9])")


@lru_cache(maxsize=65536)
def fold(name: str) -> str:
    """The name without case and underscores. Leading ones stay: `_id` is not `id`."""
    bare = name.lstrip("_")
    return name[: len(name) - len(bare)] + bare.replace("_", "").lower()


def folded(path: str) -> str:
    return ".".join(map(fold, path.split(".")))


@lru_cache(maxsize=65536)
def snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower() if name.isidentifier() else name


@lru_cache(maxsize=65536)
def camel(name: str) -> str:
    return _AFTER_UNDERSCORE.sub(lambda match: match[1].upper(), name)
