"""Who is calling: a client's settings, and a trace's on top of them."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Self

from . import _arguments as check
from . import _urls
from ._ids import SPAN_ID_LENGTH, TRACE_ID_LENGTH, as_id, mint_id

_WORKFLOW = re.compile("[a-z0-9_-]{1,96}")


@dataclass(frozen=True)
class Config:
    api_key: str = field(repr=False)
    base_url: str
    agent: str
    workflow: str
    retention: str
    user: str | None
    timeout_ms: int | None
    trace_id: str | None = None
    span_id: str | None = None

    @classmethod
    def checked(
        cls,
        *,
        api_key: object,
        base_url: object,
        agent: object,
        default_workflow: object,
        retention: object,
        user: object,
        control_url: object,
        timeout_ms: object,
    ) -> Self:
        check.optional(_urls.base_url, control_url, "control_url")
        workflow = _ambient_workflow() if default_workflow is None else default_workflow
        return cls(
            api_key=check.trim(check.non_blank_header_value(api_key, "api_key")),
            base_url=_urls.base_url(base_url, "base_url"),
            agent=check.non_blank_header_value(agent, "agent"),
            workflow=check.header_value(workflow, "default_workflow"),
            retention=check.header_value("metadata" if retention is None else retention, "retention"),
            user=check.optional(check.header_value, user, "user"),
            timeout_ms=check.timeout(timeout_ms),
        )

    def traced(self, *, workflow: object, trace_id: object, span_id: object) -> Self:
        return replace(
            self,
            workflow=self.workflow if workflow is None else check.header_value(workflow, "workflow"),
            trace_id=as_id(trace_id, TRACE_ID_LENGTH) or mint_id(TRACE_ID_LENGTH),
            span_id=as_id(span_id, SPAN_ID_LENGTH) or mint_id(SPAN_ID_LENGTH),
        )


def _ambient_workflow() -> str:
    workflow = os.environ.get("CAVE_WORKFLOW", "").lower()
    return workflow if _WORKFLOW.fullmatch(workflow) else "unlabeled-workflow"
