"""Asks the gateway which tools of a catalog suit a query."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Required, TypedDict

from . import _arguments as check
from ._call import Call, pick, reply_object, reply_string
from ._json import plain_object, present


class Tool(TypedDict, total=False):
    """An entry in a catalog. Any other keys stay with the caller."""

    name: Required[str]
    description: str | None
    input_schema: Mapping[str, Any] | None
    read_only: bool | None
    idempotent: bool | None
    always_load: bool | None


@dataclass(frozen=True)
class ToolSearch:
    """The caller's own tools, best first, and the schema tokens saved by leaving out the rest."""

    tools: list[Tool]
    sent_schema_tokens: int
    full_schema_tokens: int
    saved_tokens: int
    reduction_pct: float
    deferred_count: int
    method: str
    token_basis: str
    session_id: str | None
    basis: Literal["inferred"] = "inferred"


class Catalog:
    """A checked catalog: the caller's tools by name, and their form on the wire."""

    def __init__(self, catalog: object) -> None:
        tools = check.sequence(catalog, "catalog")
        self.wire = [_wire_tool(tool, f"catalog[{index}]") for index, tool in enumerate(tools)]
        names = [tool["name"] for tool in self.wire]
        check.distinct(names, "Tool names")
        self.tools: dict[str, Tool] = dict(zip(names, tools, strict=True))


def search_call(
    catalog: Catalog, query: object, *, context: object, max_tools: object, session_id: object, ranker: object
) -> Call[ToolSearch]:
    body = {
        "tools": catalog.wire,
        "query": check.string(query, "query"),
        "context": check.optional(check.string, context, "context"),
        "max_tools": check.optional(check.positive_count, max_tools, "max_tools"),
        "session_id": check.optional(check.string, session_id, "session_id"),
        "ranker": check.optional(check.string, ranker, "ranker"),
    }
    return Call("POST", "/sdk/v1/tool-search", lambda reply: _parse(catalog, reply), present(body))


def _wire_tool(value: object, name: str) -> dict[str, Any]:
    tool = check.mapping(value, name)
    return present(
        {
            "name": check.non_blank(tool.get("name"), f"{name}.name"),
            "description": check.optional(check.string, tool.get("description"), f"{name}.description"),
            "input_schema": check.optional(plain_object, tool.get("input_schema"), f"{name}.input_schema"),
            "read_only": check.optional(check.boolean, tool.get("read_only"), f"{name}.read_only"),
            "idempotent": check.optional(check.boolean, tool.get("idempotent"), f"{name}.idempotent"),
            "always_load": check.optional(check.boolean, tool.get("always_load"), f"{name}.always_load"),
        }
    )


def _parse(catalog: Catalog, reply: object) -> ToolSearch:
    report = reply_object(reply)
    sent = check.as_count(report.get("sent_schema_tokens"))
    full = check.as_count(report.get("full_schema_tokens"))
    if sent is None or full is None or sent > full:
        sent = full = 0
    return ToolSearch(
        tools=list(pick(catalog.tools, report.get("tools"), "name").values()),
        sent_schema_tokens=sent,
        full_schema_tokens=full,
        saved_tokens=full - sent,
        reduction_pct=_percent(full - sent, full),
        deferred_count=check.as_count(report.get("deferred_count")) or 0,
        method=reply_string(report.get("method"), "unknown"),
        token_basis=reply_string(report.get("token_basis"), "unavailable"),
        session_id=reply_string(report.get("session_id"), None),
    )


def _percent(part: int, whole: int) -> float:
    """Rounded half up to one decimal, in integers: a float would put some ties on the wrong side."""
    return (2000 * part + whole) // (2 * whole) / 10 if whole else 0.0
