"""The data behind an outcome, with credentials masked. Only `explain` puts it in a report."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from ._binding import references
from ._captures import captured, cookies
from ._credentials import Credentials
from ._description import Description
from ._execution import Exchange, Trace
from ._masking import MASK, Mask
from ._media_types import FORM, MULTIPART, media_type
from ._model import Step
from ._responses import read_json
from ._security import declared_slots
from ._values import MISSING, pointer_keys
from ._verdicts import Evidence, Reply

# These say nothing of the behavior, and would make each explanation differ from the last.
_NOISE = ("connection", "content-length", "date", "keep-alive", "server", "transfer-encoding")
_PAIR = re.compile(r"([^?&=#]+)=([^&#]*)")
_PART = re.compile(
    r'form-data; name="([^"]*)"[^\r]*(?:\r\n[^\r]+)*\r\n\r\n(.*?)\r\n--[0-9a-f]{32}', re.DOTALL
)


def explain(
    trace: Trace, steps: Iterable[Step], description: Description, credentials: Credentials
) -> dict[str, Any]:
    keys = [slot.name for slot in declared_slots(description.root).values()]
    mask = Mask(credentials.spellings(), keys)
    mask.add(credentials.token.partition(":")[2])
    signing = {name for step in steps for name in _signing_names(step, mask)}
    exchanges = [_exchange(exchange) for exchange in trace.exchanges]
    mask.learn(exchanges)
    for exchange in trace.exchanges:
        _learn_captures(exchange, signing, mask)
    evidence = _evidence(trace.evidence, mask) if trace.evidence else {}
    return evidence | {"exchanges": [_masked(exchange, mask) for exchange in exchanges]}


def _signing_names(step: Step, mask: Mask) -> list[str]:
    """The captures that are credentials: named so, or sent as one."""
    inputs = [*step.headers.items(), *step.source.get("parameters", {}).items()]
    sent = [name for key, value in inputs if mask.covers(key) for name in references(value, "")]
    return [*sent, *filter(mask.covers, step.captures)]


def _learn_captures(exchange: Exchange, signing: set[str], mask: Mask) -> None:
    if reply := exchange.reply:
        mask.add(list(cookies(reply.headers).values()))
        body = read_json(reply.body, reply.content_type)
        for name in signing.intersection(exchange.step.captures):
            mask.add(captured(exchange.step.source["capture"][name], reply.headers, body))
    mask.add([pair.partition("=")[2] for pair in exchange.request.headers.get("cookie", "").split(";")])
    mask.learn([{unquote(name): unquote(value)} for name, value in _PAIR.findall(exchange.request.target)])


def _evidence(evidence: Evidence, mask: Mask) -> dict[str, Any]:
    """A key is left out if there is no such value: missing is not null."""
    is_secret = any(map(mask.covers, pointer_keys(evidence.pointer or "")))
    values = {"expected": evidence.expected, "actual": evidence.actual}
    # What a schema expects is the description's, and no secret.
    hidden = [key for key in values if is_secret and (key == "actual" or evidence.op is not None)]
    mask.learn(list(values.values()))
    mask.add([values[key] for key in hidden])
    return {
        "pointer": None if evidence.pointer is None else mask.text(evidence.pointer),
        "op": evidence.op,
        **{
            key: MASK if key in hidden else mask.apply(value)
            for key, value in values.items()
            if value is not MISSING
        },
    }


def _exchange(exchange: Exchange) -> dict[str, Any]:
    request = exchange.request
    body = _body(request.body or b"", request.headers.get("content-type"))
    return {
        "step": exchange.step.id,
        "request": {"method": request.method, "target": request.target, "headers": request.headers, **body},
        "response": exchange.reply and _response(exchange.reply),
    }


def _response(reply: Reply) -> dict[str, Any]:
    headers = {name: ", ".join(values) for name, values in reply.headers.items() if name not in _NOISE}
    return {"status": reply.status, "headers": headers, **_body(reply.body, reply.content_type)}


def _body(content: bytes, content_type: str | None) -> dict[str, Any]:
    """JSON and forms as values, so that their fields have names to be masked by."""
    value = read_json(content, content_type)
    if value is not MISSING:
        return {"body": value}
    text, media = content.decode(errors="replace"), media_type(content_type or "")
    pairs = _PART.findall(text) if media == MULTIPART else []
    if media == FORM:
        pairs = [(unquote(name), unquote(item)) for name, item in _PAIR.findall(text)]
    fields: dict[str, list[str]] = {}
    for name, item in pairs:
        fields.setdefault(name, []).append(item)
    form = {name: items if len(items) > 1 else items[0] for name, items in fields.items()}
    return {"body": form or text} if content else {}


def _masked(exchange: dict[str, Any], mask: Mask) -> dict[str, Any]:
    def message(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            key: item if key in ("method", "status") else mask.apply(item) for key, item in fields.items()
        }

    request, response = exchange["request"], exchange["response"]
    target = _PAIR.sub(
        lambda pair: f"{pair[1]}={MASK}" if mask.covers(unquote(pair[1])) else pair[0], request["target"]
    )
    return exchange | {
        "request": message(request | {"target": target}),
        "response": response and message(response),
    }
