"""Describes an error that a call raised."""

import contextlib
import os
import traceback
from typing import Any

from .fields import LIBRARIES, package_of, public_fields
from .responses import is_http_response
from .results import Encoder
from .run import Failure

_FIELD_SIZE = 1024 * 1024


def describe(error: BaseException) -> dict[str, Any]:
    kind = type(error)
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    outside = [(file, line) for file, line in frames if os.path.dirname(file) != os.path.dirname(__file__)]
    return {
        "types": [base.__name__ for base in kind.__mro__[:-1]],
        "message": str(error),
        "fields": _fields(error),
        "own": package_of(kind) not in LIBRARIES,
        "refused": kind is TypeError and (not outside or _reads_like_a_signature(str(error))),
        "where": f"{os.path.basename(outside[-1][0])}:{outside[-1][1]}" if outside else "",
    }


def _reads_like_a_signature(message: str) -> bool:
    """A handler or a decorator may stand between the runner and the method."""
    phrases = (
        "unexpected keyword argument",
        "positional argument",
        "keyword-only argument",
        "multiple values for",
    )
    return any(phrase in message for phrase in phrases) or message.startswith("Missing required argument")


def _fields(error: BaseException) -> dict[str, Any]:
    found = public_fields(error)
    response: Any = found.get("response")
    if hasattr(type(response), "raise_for_status") and hasattr(response, "status_code"):
        found.setdefault("response_status", response.status_code)
    fields = {}
    for name, value in found.items():
        is_handle = isinstance(value, BaseException) or hasattr(value, "fileno") or is_http_response(value)
        if not is_handle and not (name == "request" and hasattr(value, "url")):
            with contextlib.suppress(Exception, Failure):
                encoder = Encoder(_FIELD_SIZE)
                field = encoder.encode(value)
                if not encoder.deferred:
                    fields[name] = field
    return {"$object": fields}
