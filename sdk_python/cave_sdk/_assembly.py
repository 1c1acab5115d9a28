"""Lays prompt slots out as a provider's request, with the cacheable part first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from . import _arguments as check
from ._errors import InvalidArgumentError
from ._json import canonical, hashable, present, sha256
from ._slot_ledger import SlotLedger

ASSEMBLY_HEADER = "x-cave-assembly"

Stability = Literal["stable", "session", "volatile"]
CacheHints = Literal["gateway", "self", "none"]

_STABILITIES: tuple[Stability, ...] = ("stable", "session", "volatile")
_CACHE_HINTS: tuple[CacheHints, ...] = ("gateway", "self", "none")


class Slot(TypedDict):
    """One part of a prompt. Stable and session slots form the cacheable prefix."""

    id: str
    stability: Stability
    content: Any


@dataclass(frozen=True)
class Assembly:
    """A request body, and facts about its prefix."""

    request: dict[str, Any]
    headers: dict[str, str]
    prefix_hash: str
    breakpoints: list[str]
    stable_tokens: int
    token_basis: Literal["estimated_bytes_div_4"] = "estimated_bytes_div_4"
    basis: Literal["inferred"] = "inferred"
    volatile_below_breakpoint: bool = True


@dataclass(frozen=True)
class _Prompt:
    model: str
    slots: list[Slot]
    prefix: list[Slot]
    tools: list[Any] | None
    system: list[str]
    volatile: list[str]


# The request, the text of its hashed prefix, and its breakpoints.
_Layout = tuple[dict[str, Any], str, list[str]]


def assemble(
    ledger: SlotLedger, *, provider: object, model: object, session_id: object, slots: object, hints: object
) -> Assembly:
    lay_out = _LAYOUTS.get(check.trim(check.non_blank(provider, "provider")).lower(), _lay_out_other)
    session = check.non_blank(session_id, "session_id")
    prompt = _prompt(check.non_blank(model, "model"), slots)
    own_hints = hints is not None and check.choice(hints, "emit_cache_hints", _CACHE_HINTS) == "self"

    request, prefix, breakpoints = lay_out(prompt, own_hints)
    prefix_hash = sha256(prefix)
    ledger.record(session, {slot["id"]: slot["content"] for slot in prompt.prefix})
    return Assembly(
        request=request,
        headers={ASSEMBLY_HEADER: f"v1;slots={len(prompt.slots)};prefix={prefix_hash[:12]};vbb=1"},
        prefix_hash=prefix_hash,
        breakpoints=breakpoints,
        stable_tokens=(len(prefix.encode()) + 3) // 4,
    )


def _prompt(model: str, given: object) -> _Prompt:
    slots = [_slot(slot, f"slots[{index}]") for index, slot in enumerate(check.sequence(given, "slots"))]
    check.distinct([slot["id"] for slot in slots], "Slot ids")
    slots.sort(key=lambda slot: _STABILITIES.index(slot["stability"]))
    prefix = [slot for slot in slots if slot["stability"] != "volatile"]
    tools = next((slot for slot in prefix if slot["id"] == "tools" and type(slot["content"]) is list), None)
    return _Prompt(
        model=model,
        slots=slots,
        prefix=prefix,
        tools=None if tools is None else tools["content"],
        system=[_text(slot) for slot in prefix if slot is not tools],
        volatile=[_text(slot) for slot in slots[len(prefix) :]],
    )


def _slot(value: object, name: str) -> Slot:
    slot = check.mapping(value, name)
    if "content" not in slot:
        raise InvalidArgumentError(f"{name}.content is required.")
    return {
        "id": check.non_blank(slot.get("id"), f"{name}.id"),
        "stability": check.choice(slot.get("stability"), f"{name}.stability", _STABILITIES),
        "content": hashable(slot["content"], f"{name}.content"),
    }


def _text(slot: Slot) -> str:
    content = slot["content"]
    return content if isinstance(content, str) else canonical(content)


def _blocks(texts: list[str]) -> list[Any]:
    return [{"type": "text", "text": text} for text in texts]


def _lay_out_anthropic(prompt: _Prompt, own_hints: bool) -> _Layout:
    request = present(
        {"model": prompt.model, "tools": prompt.tools, "system": _blocks(prompt.system) or None}
    )
    prefix = canonical(request)
    request["messages"] = [{"role": "user", "content": _blocks(prompt.volatile)}] if prompt.volatile else []
    for part in ("tools", "system") if own_hints else ():
        entries = request.get(part)
        if entries and isinstance(entries[-1], dict):
            request[part] = [*entries[:-1], {**entries[-1], "cache_control": {"type": "ephemeral"}}]
            return request, prefix, [f"{part}[{len(entries) - 1}]"]
    return request, prefix, []


def _lay_out_openai(prompt: _Prompt, own_hints: bool) -> _Layout:
    system = "\n\n".join(prompt.system)
    messages = [{"role": "system", "content": system}] if system else []
    messages += [{"role": "user", "content": text} for text in prompt.volatile]
    request = present({"model": prompt.model, "tools": prompt.tools, "messages": messages})
    cached = [canonical(part) for part in (prompt.tools, system or None) if part is not None]
    prefix = "\0".join([f"model={prompt.model}", *cached])
    if own_hints and cached:
        return {**request, "prompt_cache_key": sha256(prefix)[:32]}, prefix, ["prompt_cache_key"]
    return request, prefix, []


def _lay_out_other(prompt: _Prompt, _own_hints: bool) -> _Layout:
    return {"model": prompt.model, "slots": prompt.slots}, canonical(prompt.prefix), []


_LAYOUTS: dict[str, Callable[[_Prompt, bool], _Layout]] = {
    "anthropic": _lay_out_anthropic,
    "openai": _lay_out_openai,
}
