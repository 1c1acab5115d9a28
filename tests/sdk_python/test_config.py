from typing import Any

import pytest

from cave_sdk import Cave, InvalidArgumentError


@pytest.mark.parametrize(
    ("variable", "workflow"),
    [
        ("Night_Shift-2", "night_shift-2"),
        ("a" * 96, "a" * 96),
        ("a" * 97, "unlabeled-workflow"),
        ("", "unlabeled-workflow"),
        ("night shift", "unlabeled-workflow"),
        ("night\n", "unlabeled-workflow"),
        ("٣", "unlabeled-workflow"),
    ],
)
def test_the_ambient_workflow(
    monkeypatch: pytest.MonkeyPatch, settings: Any, variable: str, workflow: str
) -> None:
    monkeypatch.setenv("CAVE_WORKFLOW", variable)
    assert Cave(**settings).trace().workflow == workflow
    assert Cave(**settings, default_workflow="Given").trace().workflow == "Given"


def test_each_trace_gets_its_own_ids(cave: Cave) -> None:
    first, second = cave.trace(), cave.trace()
    assert first.trace_id != second.trace_id
    assert first.span_id != second.span_id


def test_a_trace_leaves_the_client_untraced(gateway: Any, cave: Cave) -> None:
    cave.trace().raw("/x", {})
    cave.raw("/x", {})
    assert ["x-cave-trace-id" in request["headers"] for request in gateway.requests] == [True, False]


def test_an_overlong_url_is_refused(cave: Cave) -> None:
    with pytest.raises(InvalidArgumentError, match="longer than 8192"):
        cave.trace().expand("a" * 8192)
