"""Compresses text through the gateway, and hands the input back whenever the reply is in doubt."""

from dataclasses import dataclass
from typing import Literal

from . import _arguments as check
from ._call import SLOW_TIMEOUT_MS, Call, ShapeError, reply_object, reply_string
from ._json import present


@dataclass(frozen=True)
class Compression:
    """After a failure, `output` is the input and `token_count_basis` is `"unavailable"`."""

    output: str
    content_type: str
    tokens_before: int = 0
    tokens_after: int = 0
    ratio: float = 0.0
    token_count_basis: str = "unavailable"
    recovery_handle: str | None = None
    method: str | None = None
    lossless_to_model: bool | None = None
    basis: Literal["inferred"] = "inferred"


def compress_call(payload: object, content_type: object) -> Call[Compression]:
    text = check.string(payload, "payload")
    requested = check.optional(check.string, content_type, "content_type")
    unchanged = Compression(text, "unknown" if requested is None else requested)
    return Call(
        "POST",
        "/sdk/v1/compress",
        lambda reply: _parse(unchanged, reply),
        present({"input": text, "content_type": requested}),
        timeout_ms=SLOW_TIMEOUT_MS,
        fallback=lambda: unchanged,
    )


def _parse(unchanged: Compression, reply: object) -> Compression:
    report = reply_object(reply)
    output = report.get("output")
    before = check.as_count(report.get("tokens_before"))
    after = check.as_count(report.get("tokens_after"))
    if not isinstance(output, str) or before is None or after is None:
        raise ShapeError("lacks its output or its token counts")
    if after > before or (output == unchanged.output and after != before):
        raise ShapeError("has token counts that its output cannot have")
    lossless = report.get("lossless_to_model")
    return Compression(
        output=output,
        content_type=reply_string(report.get("content_type"), unchanged.content_type),
        tokens_before=before,
        tokens_after=after,
        ratio=(before - after) / before if before else 0.0,
        token_count_basis=reply_string(report.get("token_count_basis"), unchanged.token_count_basis),
        recovery_handle=reply_string(report.get("recovery_handle"), None),
        method=reply_string(report.get("method"), None),
        lossless_to_model=lossless if isinstance(lossless, bool) else None,
    )
