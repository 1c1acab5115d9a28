"""Trace and span ids, as W3C Trace Context defines them."""

import os
import re

TRACE_ID_LENGTH = 32
SPAN_ID_LENGTH = 16

_HEX = re.compile("[0-9a-fA-F]+")


def as_id(value: object, length: int) -> str | None:
    """The id in lower case, unless it is missing, malformed or all zeros."""
    if isinstance(value, str) and len(value) == length and _HEX.fullmatch(value) and value.strip("0"):
        return value.lower()
    return None


def mint_id(length: int) -> str:
    return as_id(os.urandom(length // 2).hex(), length) or mint_id(length)
