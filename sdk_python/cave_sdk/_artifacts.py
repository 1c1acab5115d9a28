"""Pages large values out to the gateway, leaving a short envelope for the model."""

from typing import Any, TypeVar

from . import _arguments as check
from . import _urls
from ._call import Call, Settled, ShapeError, reply_object, verbatim
from ._json import plain, present
from ._sender import AsyncSender, Sender

T = TypeVar("T")


class Artifacts:
    """Reached as `Trace.artifacts`."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender

    def page(
        self,
        value: T,
        *,
        source: str,
        strategy: str | None = None,
        content_type: str | None = None,
        timeout_ms: int | None = None,
    ) -> T | str:
        """Return an envelope if the gateway stored the value, else the value itself."""
        call = _page_call(self._sender.config.workflow, value, source, strategy, content_type)
        return self._sender.send(call, timeout_ms)

    def get(self, artifact_id: str, *, timeout_ms: int | None = None) -> Any:
        """Fetch a stored value."""
        return self._sender.send(_get_call(artifact_id), timeout_ms)


class AsyncArtifacts:
    """Reached as `AsyncTrace.artifacts`."""

    def __init__(self, sender: AsyncSender) -> None:
        self._sender = sender

    async def page(
        self,
        value: T,
        *,
        source: str,
        strategy: str | None = None,
        content_type: str | None = None,
        timeout_ms: int | None = None,
    ) -> T | str:
        """Return an envelope if the gateway stored the value, else the value itself."""
        call = _page_call(self._sender.config.workflow, value, source, strategy, content_type)
        return await self._sender.send(call, timeout_ms)

    async def get(self, artifact_id: str, *, timeout_ms: int | None = None) -> Any:
        """Fetch a stored value."""
        return await self._sender.send(_get_call(artifact_id), timeout_ms)


def _page_call(
    workflow: str, value: T, source: object, strategy: object, content_type: object
) -> Call[T | str] | Settled[T | str]:
    options = present(
        {
            "source": check.non_blank_header_value(source, "source"),
            "strategy": check.optional(check.string, strategy, "strategy"),
            "content_type": check.optional(check.string, content_type, "content_type"),
        }
    )
    if strategy == "verbatim":
        return Settled(value)
    return Call(
        "POST",
        "/sdk/v1/artifacts",
        lambda reply: _parse(value, options, reply),
        {"value": plain(value, "value"), "options": options, "workflow": workflow},
        {"x-cave-artifact-envelope": "value-v1", "x-cave-artifact-source": options["source"]},
    )


def _get_call(artifact_id: object) -> Call[Any]:
    return Call("GET", f"/sdk/v1/artifacts/{_urls.segment(artifact_id, 'artifact_id')}", verbatim)


def _parse(value: T, options: dict[str, str], reply: object) -> T | str:
    receipt = reply_object(reply)
    stored, artifact_id = receipt.get("stored"), receipt.get("artifact_id")
    if stored is False:
        return value
    if stored is not True or not check.is_non_blank(artifact_id):
        raise ShapeError("does not say whether, or under which id, the value was stored")
    content_type = options.get("content_type", "application/json")
    return (
        f"[cave-artifact id={artifact_id} source={options['source']} type={content_type}]\n"
        "summary: artifact stored.\n"
        f"retrieve: authenticated GET /sdk/v1/artifacts/{artifact_id} "
        f'or trace.artifacts.get("{artifact_id}").\n'
        "[/cave-artifact]"
    )
