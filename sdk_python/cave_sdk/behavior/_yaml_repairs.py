"""Respells two things that YAML 1.2 and js-yaml allow, and yaml12 refuses."""

import contextlib
import re
from typing import Any

import yaml

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_ESCAPE = re.compile(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|\\.", re.DOTALL)
_TABS = re.compile(r"\t+")


def repaired(text: str) -> str:
    """A tab after a key's colon becomes a space, and an escaped surrogate pair one escape.

    Inside a string or a comment the same characters mean themselves, so a scanner says where they are.
    """
    if ":\t" not in text and not _SURROGATE.search(text):
        return text
    pieces, done = [], 0
    scannable = _SURROGATE.sub(r"\\u0041", text)
    # What the scanner cannot read is left for the parser to judge.
    with contextlib.suppress(yaml.YAMLError):
        tokens: Any = yaml.scan(scannable, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for token in tokens:
            start, end = token.start_mark.index, token.end_mark.index
            if isinstance(token, yaml.ValueToken) and (tabs := _TABS.match(text, end)):
                pieces += [text[done:end], " " * len(tabs[0])]
                done = tabs.end()
            elif isinstance(token, yaml.ScalarToken) and token.style == '"':
                pieces += [text[done:start], _ESCAPE.sub(_joined, text[start:end])]
                done = end
    return "".join([*pieces, text[done:]])


def _joined(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[0]
    return f"\\U{ord(bytes.fromhex(escape[1] + escape[2]).decode('utf-16-be')):08X}"
