"""What a reply looks like to the SDK, whether a mock or the server delivers it."""

from http import HTTPStatus

from ..model.case import Case, DateIn, Reply
from ..model.values import to_base64

NO_REPLY_LEFT = Reply(
    status=418,
    headers=(("content-type", "application/json"),),
    body=b'{"error":{"message":"parity: the contract has no reply left for this request"}}',
)

_REASONS = {status.value: status.phrase for status in HTTPStatus}
_MOCKED_REQUESTS = 8
"""A mock hands any later request on to the server."""

# An HTTP library acts on these itself, so only the real one can show what the SDK would see.
_LIBRARY_STATUSES = frozenset({*range(300, 400), 401, 407, 421})
_LIBRARY_HEADERS = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "connection", "upgrade"}
)


def reason(status: int) -> str:
    return _REASONS.get(status, "Unknown")


def reply_headers(reply: Reply, wall_ms: float = 0) -> list[tuple[str, str]]:
    """All of its headers. `wall_ms` is what the SDK's clock shows."""
    headers = [(name, _date(wall_ms + v.ms) if isinstance(v, DateIn) else v) for name, v in reply.headers]
    if not any(name.lower() in ("content-length", "transfer-encoding") for name, _ in headers):
        if reply.chunks is not None:
            headers.append(("transfer-encoding", "chunked"))
        elif reply.status not in (204, 304):
            headers.append(("content-length", str(len(reply.body))))
    if reply.fault:
        return (
            headers  # After "connection: close", Node's fetch takes a body that breaks off for a whole one.
        )
    # One connection for each request: no case inherits one, and no library retries on a stale one.
    return [*(header for header in headers if header[0].lower() != "connection"), ("connection", "close")]


def _date(wall_ms: float) -> str:
    from email.utils import formatdate

    return formatdate(wall_ms / 1000, usegmt=True)


def stalls(case: Case) -> bool:
    return any(reply.delay_ms or reply.fault == "hang" for reply in case.replies)


def _is_plain(reply: Reply) -> bool:
    return (
        reply.chunks is None
        and reply.when is None
        and not reply.delay_ms
        and (reply.fault is None or (reply.fault == "reset" and reply.repeat is None))
        and reply.status not in _LIBRARY_STATUSES
        and all(
            isinstance(value, str)
            and value.isascii()
            and value == value.strip()
            and value.isprintable()
            and name.lower() not in _LIBRARY_HEADERS
            for name, value in reply.headers
        )
    )


def mock_script(case: Case) -> list[dict[str, object]]:
    """The first replies of a case, one for each request, if all are plain and immediate; else none."""
    if not all(map(_is_plain, case.replies)):
        return []
    script: list[dict[str, object]] = []
    for index in range(_MOCKED_REQUESTS):
        position = case.reply_at(index)
        if position is None:
            break
        reply = case.replies[position]
        script.append(
            {"reset": True}
            if reply.fault
            else {
                "status": reply.status,
                "reason": reason(reply.status),
                "headers": reply_headers(reply),
                "body": to_base64(reply.body),
            }
        )
    return script
