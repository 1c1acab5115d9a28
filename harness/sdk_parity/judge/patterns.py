"""Matches a `$regex` in bounded time: some patterns backtrack for years on an ordinary sentence."""

from functools import lru_cache

_SECONDS = 1.0
_SECONDS_ONCE_SLOW = 0.02
"""For a pattern that has run out of time before, which may stand in every case of the contract."""
_SECONDS_PER_CHARACTER = 1e-6
_slow: set[str] = set()

TOO_SLOW = "the pattern takes too long on this value; avoid a repeat inside a repeat, as in (a+)+"


@lru_cache(maxsize=16)
def matches(pattern: str, text: str) -> bool | None:
    """Whether the pattern matches the whole text, or None if that could not be told in time."""
    import regex

    seconds = (_SECONDS_ONCE_SLOW if pattern in _slow else _SECONDS) + len(text) * _SECONDS_PER_CHARACTER
    try:
        return regex.fullmatch(pattern, text, timeout=seconds) is not None
    except TimeoutError:
        _slow.add(pattern)
        return None
