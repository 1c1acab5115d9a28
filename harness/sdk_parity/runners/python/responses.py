"""Tells an HTTP library's response, and an SDK's wrapper that only repeats one."""

from collections.abc import Mapping
from typing import Any


def is_http_response(value: Any) -> bool:
    """An SDK's own result may have a status too, so it must also give its body as httpx or requests does."""
    kind = type(value)
    return hasattr(kind, "raise_for_status") and (
        hasattr(kind, "iter_bytes") or hasattr(kind, "iter_content")
    )


def wrapped_response(fields: Mapping[Any, Any]) -> Any:
    """The HTTP response among the fields, if the others only repeat it: a download's wrapper is one."""
    response = next((item for item in fields.values() if is_http_response(item)), None)
    if response is None or len(fields) == 1:
        return None
    return response if all(_repeats(response, str(name), item) for name, item in fields.items()) else None


def _repeats(response: Any, name: str, item: Any) -> bool:
    if item is response or name in ("retries_taken", "call_summary"):  # The wire shows the attempts.
        return True
    if name == "request_id":
        return item is None or item in response.headers.values()
    if name == "method":
        return bool(item == response.request.method)
    return any(getattr(response, each, ...) == item for each in (name, name.removeprefix("http_")))


def read_body(response: Any) -> Any:
    """The bytes, or an awaitable for them if an async client has left them unread."""
    if getattr(response, "is_closed", True):
        return response.content
    return response.read() if hasattr(response.stream, "__iter__") else response.aread()
