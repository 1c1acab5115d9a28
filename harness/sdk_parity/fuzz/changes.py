"""One change to a case, and the case or operation that it gives."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ..model import jsontext
from ..model.case import Case, DateIn, Reply
from ..model.values import ABSENT, text_or_base64, to_base64, written

Place = tuple[str | int, ...]
Rule = Literal["", "omission", "raising", "dots", "redirect", "hang"]


class Hazard(NamedTuple):
    kind: str
    """The kind of drift that it tends to bring out."""
    label: str
    value: Any
    rule: Rule = ""
    """What the oracle has to allow for."""
    family: str = ""
    """Hazards of one family tend to have one cause."""
    coding: tuple[int, str] | None = None
    """The reply that it compresses, and how."""


class Change(NamedTuple):
    place: Place
    """Under `args`, `input` or `config`; under `replies, N, body`; `replies` as a whole; or `order`."""
    hazard: Hazard

    @property
    def where(self) -> str:
        return spelled_place(self.place)

    @property
    def in_words(self) -> tuple[str, str]:
        return self.where, self.hazard.label

    def overlaps(self, other: "Change") -> bool:
        return all(one == two for one, two in zip(self._reach, other._reach, strict=False))

    @property
    def cuts_args(self) -> bool:
        """A positional argument can be left out only with those after it."""
        return self.place[0] == "args" and len(self.place) == 2 and self.hazard.value is ABSENT

    @property
    def _reach(self) -> Place:
        return ("args",) if self.cuts_args else self.place


def spelled_place(place: Place) -> str:
    first, *rest = place
    return str(first) + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in rest)


def original(case: Case, change: Change) -> Any:
    """The argument, setting or reply field that a change replaces."""
    section, *place = change.place
    value = getattr(case, str(section))
    if section == "replies":
        value, place = json_body(value[place[0]]), place[2:]
    for key in place:
        value = value[key]
    return value


def put(holder: Any, place: Sequence[str | int], value: Any) -> Any:
    if not place:
        return value
    copy = holder.copy()
    if value is ABSENT and len(place) == 1:
        del copy[place[0]]
    else:
        copy[place[0]] = put(holder[place[0]], place[1:], value) if place[1:] else value
    return copy


def changed(case: Case, changes: Sequence[Change]) -> Case:
    for change in changes:
        (section, *place), hazard = change
        if section == "order":
            continue
        if section == "replies" and place:
            reply = case.replies[int(place[0])]
            body = jsontext.dumps(put(jsontext.loads(reply.body.decode()), place[2:], hazard.value)).encode()
            value: Any = tuple(put(list(case.replies), place[:1], reply._replace(body=body)))
        elif change.cuts_args:
            value = case.args[: int(place[0])]
        elif not place and hazard.value is ABSENT:
            value = None
        else:
            value = put(getattr(case, str(section)), place, hazard.value)
        case = case._replace(**{str(section): value})
    return case


def as_operation(original: dict[str, Any], seed: Case, changes: Sequence[Change]) -> dict[str, Any]:
    """The changed case as a contract spells it, with no expectation."""
    case = changed(seed, changes)
    kept = {key: value for key, value in original.items() if key not in ("description", "expect", "known")}
    operation: dict[str, Any] = {"name": case.name, "call": case.call} | kept | {"finding": True}
    for (section, *place), _ in changes:
        if section == "config":
            name = str(place[0])
            operation["config"] = operation.get("config", {}) | {name: written(case.config[name])}
        elif section == "input" and case.input is None:
            del operation["input"]
        elif section in ("args", "input"):
            operation[str(section)] = written(getattr(case, str(section)))
        elif place and "response" in operation:
            operation["response"] = _spelled_reply(case.replies[0])["body"]
        elif section == "replies":
            operation = with_replies(operation, case.replies)
    return operation


def with_replies(operation: dict[str, Any], replies: Sequence[Reply]) -> dict[str, Any]:
    kept = {key: value for key, value in operation.items() if key not in ("response", "transport")}
    return kept | {"replies": list(map(_spelled_reply, replies))}


def _spelled_reply(reply: Reply) -> dict[str, Any]:
    headers: dict[str, Any] = {}
    for name, value in reply.headers:
        item = {"$date_in_ms": value.ms} if isinstance(value, DateIn) else value
        before = headers.get(name, [])
        headers[name] = (
            [*(before if isinstance(before, list) else [before]), item] if name in headers else item
        )
    spelled: dict[str, Any] = {} if reply.status == 200 else {"status": reply.status}
    content: dict[str, Any] = text_or_base64(reply.body) if reply.body else {}
    if reply.chunks is not None:
        content = {"chunks": [text_or_base64(c).get("text", {"$bytes": to_base64(c)}) for c in reply.chunks]}
    elif reply.body and (body := json_body(reply)) is not ABSENT:
        content = {"body": written(body)}
        headers = {
            name: v for name, v in headers.items() if (name, v) != ("content-type", "application/json")
        }
    spelled |= ({"headers": headers} if headers else {}) | content
    spelled |= {"fault": reply.fault} if reply.fault else {}
    spelled |= {"delay_ms": reply.delay_ms} if reply.delay_ms else {}
    if when := reply.when:
        asked = {"method": when.method, "path": when.paths and min(when.paths, key=len), "query": when.query}
        spelled["when"] = {key: written(value) for key, value in asked.items() if value}
    return spelled | ({} if reply.repeat == 1 else {"repeat": reply.repeat or True})


def content_type(reply: Reply) -> str:
    return next((str(value).lower() for name, value in reply.headers if name.lower() == "content-type"), "")


def json_body(reply: Reply) -> Any:
    media = content_type(reply).partition(";")[0]
    try:
        return jsontext.loads(reply.body.decode()) if media.endswith(("/json", "+json")) else ABSENT
    except ValueError:
        return ABSENT
