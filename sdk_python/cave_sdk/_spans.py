"""Builds a span under the OpenTelemetry conventions for generative AI."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from . import _arguments as check
from ._config import Config
from ._ids import SPAN_ID_LENGTH, TRACE_ID_LENGTH, as_id, mint_id
from ._json import plain_object, present
from ._otlp import key_values

_COST = "gen_ai.usage.cost_usd"
_RESERVED_PREFIX = "cave."
_RESERVED_KEYS = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.cached_tokens",
    "gen_ai.usage.cache_read.input_tokens",
    _COST,
)
_KIND_CLIENT = 3


class SpanOptions(TypedDict, total=False):
    """The keyword arguments of `record_span`."""

    trace_id: str | None
    span_id: str | None
    parent_span_id: str | None
    kind: int | None
    status: Literal["ok", "error", 1, 2] | None
    start_time_ns: int | None
    end_time_ns: int | None
    operation: str | None
    provider: str | None
    model: str | None
    response_model: str | None
    tool_name: str | None
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cost_usd: float | None
    attributes: Mapping[str, Any] | None


@dataclass(frozen=True)
class SpanIds:
    """The ids of a recorded span, for use as another's parent."""

    trace_id: str
    span_id: str


def build_span(config: Config, name: object, options: SpanOptions) -> dict[str, Any]:
    check.keywords(options, SpanOptions.__optional_keys__)
    trace_id = as_id(options.get("trace_id"), TRACE_ID_LENGTH) or config.trace_id or mint_id(TRACE_ID_LENGTH)
    parent = options.get("parent_span_id")
    if parent is None and trace_id == config.trace_id:
        parent = config.span_id
    kind = options.get("kind")
    end = check.optional(_nanoseconds, options.get("end_time_ns"), "end_time_ns") or str(time.time_ns())
    start = check.optional(_nanoseconds, options.get("start_time_ns"), "start_time_ns") or end
    return {
        "traceId": trace_id,
        "spanId": as_id(options.get("span_id"), SPAN_ID_LENGTH) or mint_id(SPAN_ID_LENGTH),
        "parentSpanId": as_id(parent, SPAN_ID_LENGTH) or "",
        "name": check.non_blank(name, "name"),
        "kind": _KIND_CLIENT if kind is None else check.integer(kind, "kind", 0, 5),
        "startTimeUnixNano": start,
        "endTimeUnixNano": end,
        "attributes": key_values(_attributes(config, options), doubles=(_COST,)),
        "status": {"code": _status_code(options.get("status"))},
    }


def _attributes(config: Config, options: Mapping[str, object]) -> dict[str, object]:
    def text(name: str) -> str | None:
        return check.optional(check.string, options.get(name), name)

    def tokens(name: str) -> int | None:
        return check.optional(check.count, options.get(name), name)

    given = present(check.optional(plain_object, options.get("attributes"), "attributes") or {})
    own = {key: value for key, value in given.items() if not _is_reserved(key)}
    model, response_model = text("model"), text("response_model")
    standard = {
        "gen_ai.operation.name": text("operation"),
        "gen_ai.provider.name": text("provider"),
        "gen_ai.request.model": model,
        "gen_ai.response.model": model if response_model is None else response_model,
        "gen_ai.tool.name": text("tool_name"),
        "gen_ai.usage.input_tokens": tokens("input_tokens"),
        "gen_ai.usage.output_tokens": tokens("output_tokens"),
        "gen_ai.usage.cache_read.input_tokens": tokens("cache_read_tokens"),
        _COST: check.optional(check.number, options.get("cost_usd"), "cost_usd"),
        "cave.agent": config.agent,
        "cave.workflow": config.workflow,
    }
    return own | {key: value for key, value in standard.items() if key not in own}


def _is_reserved(key: str) -> bool:
    return key in _RESERVED_KEYS or key.startswith(_RESERVED_PREFIX)


def _nanoseconds(value: object, name: str) -> str:
    return str(check.integer(value, name, 0, 2**64 - 1))


def _status_code(status: object) -> int:
    if status is None or status == "ok" or check.as_count(status) == 1:
        return 1
    if status == "error" or check.as_count(status) == 2:
        return 2
    raise check.refusal("status", "ok (1) or error (2)", status)
