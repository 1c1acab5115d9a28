import pytest

from cave_sdk import Cave, Slot, StabilityError


def test_hints_leave_the_callers_tools_alone(cave: Cave) -> None:
    tools = [{"name": "renew"}]
    slots: list[Slot] = [{"id": "tools", "stability": "stable", "content": tools}]
    first = cave.assemble(
        provider="anthropic", model="m", session_id="s", slots=slots, emit_cache_hints="self"
    )
    second = cave.assemble(provider="anthropic", model="m", session_id="s", slots=slots)
    assert tools == second.request["tools"] == [{"name": "renew"}]
    assert first.prefix_hash == second.prefix_hash


def test_the_least_recently_used_slot_is_forgotten(cave: Cave) -> None:
    def assemble(content: str, *ids: object) -> None:
        slots: list[Slot] = [{"id": str(id), "stability": "stable", "content": content} for id in ids]
        cave.assemble(provider="openai", model="m", session_id="s", slots=slots)

    assemble("old", *range(10_000))
    assemble("old", 0, "one too many")
    for remembered in (0, 2):
        with pytest.raises(StabilityError):
            assemble("new", remembered)
    assemble("new", 1)
