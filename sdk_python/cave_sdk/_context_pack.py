"""Fits context items to a token budget, and keeps them all whenever the reply is in doubt."""

from dataclasses import dataclass, field
from typing import Any, Literal, Required, TypedDict

from . import _arguments as check
from ._call import Call, Settled, ShapeError, pick, reply_object
from ._json import present


class ContextItem(TypedDict, total=False):
    """A candidate for the context window. Any other keys stay with the caller."""

    id: Required[str]
    text: Required[str]
    tokens: int | None
    timestamp: str | None
    priority: float | None
    pin: bool | None


@dataclass(frozen=True)
class ContextPack:
    """The caller's own items that fit. After a failure: all of them, with every counter at zero."""

    items: list[ContextItem]
    tokens_used: int = 0
    tokens_before: int = 0
    tokens_saved: int = 0
    deferred_count: int = 0
    deferred_ids: list[str] = field(default_factory=list)
    basis: Literal["inferred"] = "inferred"


def pack_call(
    *,
    query: object,
    items: object,
    max_tokens: object,
    reserve_tokens: object,
    now: object,
    recency_half_life_ms: object,
    recency_weight: object,
    error_boost: object,
) -> Call[ContextPack] | Settled[ContextPack]:
    own = check.sequence(items, "items")
    wire = [_wire_item(item, f"items[{index}]") for index, item in enumerate(own)]
    options = {
        "max_tokens": check.as_count(max_tokens),
        "reserve_tokens": check.as_count(reserve_tokens),
        "now": check.optional(check.string, now, "now"),
        "recency_half_life_ms": check.optional(check.count, recency_half_life_ms, "recency_half_life_ms"),
        "recency_weight": check.optional(check.number, recency_weight, "recency_weight"),
        "error_boost": check.optional(check.number, error_boost, "error_boost"),
    }
    body = {"query": check.string(query, "query"), "items": wire, "options": present(options)}

    by_id = {sent["id"]: item for sent, item in zip(wire, own, strict=True) if "id" in sent}
    bad_reserve = reserve_tokens is not None and options["reserve_tokens"] is None
    if not options["max_tokens"] or bad_reserve or len(by_id) < len(own):
        return Settled(ContextPack(own))
    return Call(
        "POST",
        "/sdk/v1/context/pack",
        lambda reply: _parse(by_id, reply),
        body,
        fallback=lambda: ContextPack(own),
    )


def _wire_item(value: object, name: str) -> dict[str, Any]:
    item = check.mapping(value, name)
    return present(
        {
            "id": check.string(item["id"], f"{name}.id") if check.is_non_blank(item.get("id")) else None,
            "text": check.string(item.get("text"), f"{name}.text"),
            "tokens": check.optional(check.count, item.get("tokens"), f"{name}.tokens"),
            "timestamp": check.optional(check.string, item.get("timestamp"), f"{name}.timestamp"),
            "priority": check.optional(check.number, item.get("priority"), f"{name}.priority"),
            "pin": check.optional(check.boolean, item.get("pin"), f"{name}.pin"),
        }
    )


def _parse(by_id: dict[str, ContextItem], reply: object) -> ContextPack:
    report = reply_object(reply)
    kept = pick(by_id, report.get("items"), "id")
    deferred_ids = [item_id for item_id in by_id if item_id not in kept]
    used = check.as_count(report.get("tokens_used"))
    before = check.as_count(report.get("tokens_before"))
    saved = check.as_count(report.get("tokens_saved"))
    if used is None or before is None or saved is None or used + saved != before:
        raise ShapeError("has token counts that do not add up")
    deferred_count = check.as_count(report.get("deferred_count"))
    if report.get("deferred_ids") != deferred_ids or deferred_count != len(deferred_ids):
        raise ShapeError("does not account for the deferred items")
    return ContextPack(
        items=list(kept.values()),
        tokens_used=used,
        tokens_before=before,
        tokens_saved=saved,
        deferred_count=len(deferred_ids),
        deferred_ids=deferred_ids,
    )
