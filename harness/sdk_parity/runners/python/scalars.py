"""Python's single values, as the protocol writes them."""

import binascii
import datetime
import decimal
import enum
import json
import math
import os
import uuid
from typing import Any

from .arguments import Upload
from .fields import is_model
from .responses import by_class, is_library

NO_SCALAR = object()


def _base64(content: Any) -> str:
    return binascii.b2a_base64(content, newline=False).decode()


@by_class
def _is_url(kind: type) -> bool:
    return any(is_library(base) and base.__name__.endswith(("URL", "Url")) for base in kind.__mro__)


def scalar(value: Any) -> Any:
    match value:
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float():
            return float(value) if math.isfinite(value) else {"$number": json.dumps(float(value))}
        case bytes() | bytearray() | memoryview():
            return {"$bytes": _base64(value)}
        case Upload():
            return {"$file": {"name": value[0], "content_type": value[2], "base64": _base64(value[1])}}
        case datetime.date():
            return {"$date": value.isoformat()}
        case datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case decimal.Decimal():
            return {"$number": str(value)}
    is_text = isinstance(value, uuid.UUID | os.PathLike) or _is_url(type(value))
    return str(value) if is_text else NO_SCALAR


def unwrapped(value: Any) -> Any:
    """The value inside an enum's member, a root model or a secret. Anything else stays as it is."""
    kind = type(value)
    if isinstance(value, enum.Enum):
        return value.value
    if getattr(kind, "__pydantic_root_model__", False):
        return value.root
    if hasattr(kind, "get_secret_value") and not is_model(kind) and any(map(is_library, kind.__mro__[:-1])):
        return value.get_secret_value()
    return value
