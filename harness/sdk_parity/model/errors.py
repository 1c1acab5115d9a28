"""The error that stops a run before it can give a verdict."""

from collections.abc import Iterable


class SetupError(Exception):
    """The run cannot go ahead: bad settings, a bad contract, or an SDK that does not load."""


class RunnerError(SetupError):
    """An SDK did not build or start. The message quotes its output, so it may hold secrets."""


def suggest(word: str, choices: Iterable[str], *, listed: bool = True) -> str:
    """A sentence that names the nearest choice, or, if `listed`, all of them when none is near."""
    import difflib

    names = sorted(choices)
    if near := difflib.get_close_matches(word, names, n=1):
        return f' Did you mean "{near[0]}"?'
    return f" The choices are: {', '.join(names)}." if names and listed else ""
