"""Pins on the contract itself, so that an edit cannot weaken it and leave the gate green."""

import json
import tomllib
from pathlib import Path

PARITY = Path(__file__).parents[2] / "parity"
SETTINGS = tomllib.loads((PARITY / "parity.toml").read_text(encoding="utf-8"))
CONTRACT = json.loads((PARITY / "fixtures.json").read_text(encoding="utf-8"))
OPERATIONS = {operation["name"]: operation for operation in CONTRACT["operations"]}
TRACE_HEADERS = {"x-cave-trace-id", "x-cave-parent-span-id"}


def test_the_main_operations_are_all_there() -> None:
    assert OPERATIONS.keys() >= {
        "artifacts_get", "artifacts_page", "bedrock", "bedrock_mantle", "cave_plan", "checkpoint",
        "checkpoint_expand", "compress", "compress_bad_report", "compress_optimistic_ratio",
        "compress_passthrough", "compress_toon", "compress_unchanged_false_claim", "context_assemble",
        "context_assemble_none", "context_assemble_self", "context_pack", "event_tool_call",
        "jobs_unavailable", "model_create_async", "model_create_traced", "otlp_export", "otlp_export_traced",
        "provider_create_untraced", "retry_loop_breaker", "retry_loop_breaker_key_order", "tool_search",
        "tool_search_embeddings", "tools_builder_search",
    }  # fmt: skip


def test_a_tool_event_is_traced() -> None:
    assert OPERATIONS["event_tool_call"]["expect"]["wire"]["headers"] == "std_headers_traced"


def test_a_model_call_on_the_client_is_not_traced() -> None:
    assert OPERATIONS["provider_create_untraced"]["expect"]["wire"]["headers"] == "std_headers"


def test_only_the_traced_header_sets_hold_trace_headers() -> None:
    for name in ("std_headers", "otlp_headers"):
        assert TRACE_HEADERS.isdisjoint(CONTRACT[name])
    for name in ("std_headers_traced", "std_headers_artifact_traced", "std_headers_async_traced"):
        assert CONTRACT[name].keys() >= TRACE_HEADERS | CONTRACT["std_headers"].keys()


def test_the_traced_headers_hold_the_injected_ids() -> None:
    given, headers = OPERATIONS["event_tool_call"]["input"], CONTRACT["std_headers_traced"]
    assert headers["x-cave-trace-id"] == given["trace_id"]
    assert headers["x-cave-parent-span-id"] == given["span_id"]


def test_all_three_clients_run_the_contract() -> None:
    assert list(SETTINGS["sdk"]) == ["python", "python-async", "typescript"]
    assert SETTINGS["sdk"]["typescript"]["build"]


def test_an_assembled_request_is_opaque() -> None:
    assert "request" in SETTINGS["opaque"]


def test_no_topic_has_gone_missing() -> None:
    files = [file for pattern in SETTINGS["fixtures"] for file in PARITY.glob(pattern)]
    count = sum(len(json.loads(file.read_text(encoding="utf-8"))["operations"]) for file in files)
    assert count >= 622
    assert SETTINGS["min_operations"] >= 29
