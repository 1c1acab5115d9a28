"""Stores a conversation at the gateway, and gets it back."""

from typing import Any

from . import _arguments as check
from . import _urls
from ._call import Call, ShapeError, reply_object
from ._json import plain, plain_object, present


def checkpoint_call(workflow: str, messages: object, options: object) -> Call[dict[str, Any]]:
    body = {
        "messages": plain(check.sequence(messages, "messages"), "messages"),
        "options": check.optional(plain_object, options, "options"),
        "workflow": workflow,
    }
    return Call("POST", "/sdk/v1/checkpoints", reply_object, present(body))


def expand_call(source_ref: object) -> Call[dict[str, Any]]:
    return Call("GET", f"/sdk/v1/checkpoints/{_urls.segment(source_ref, 'source_ref')}/expand", _parse)


def _parse(reply: object) -> dict[str, Any]:
    expansion = reply_object(reply)
    if not isinstance(expansion.get("messages"), list):
        raise ShapeError("lacks a list of messages")
    return expansion
