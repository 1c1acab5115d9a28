"""Handlers for both Python clients. adapter.mjs has the same ones, in the same order.

An operation needs one only if it takes several steps, or words its input or result in its own way.
"""

import dataclasses
import inspect
import operator
from collections.abc import Callable
from typing import Any

from cave_sdk import AsyncCave, AsyncTrace, Cave, CaveError, GatewayError, RetryLoopError, ToolSearch, Trace

Client = Cave | AsyncCave
Input = dict[str, Any]

MODEL_ROUTES = [
    "raw",
    "openai.raw",
    "openai.responses.create",
    "openai.chat.completions.create",
    "anthropic.raw",
    "gemini.raw",
    "vertex.raw",
]


async def settle(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def split(input: Input, *names: str) -> tuple[Input, Input]:
    """The named arguments, and the rest."""
    named = {key: value for key, value in input.items() if key in names}
    return named, {key: value for key, value in input.items() if key not in names}


def open_trace(client: Client, input: Input) -> tuple[Trace | AsyncTrace, Input]:
    options, rest = split(input, "workflow", "tags", "trace_id", "span_id")
    return client.trace(**options), rest


def counted(search: ToolSearch) -> Input:
    result = dataclasses.asdict(search)
    result["tool_count"] = len(result.pop("tools"))
    if search.session_id is None:
        del result["session_id"]
    return result


def assemble(client: Client, input: Input) -> object:
    return client.assemble(**input)


def assemble_turns(client: Client, input: Input) -> object:
    """Each turn is merged over the other arguments, and gives its prefix hash or its error's code."""

    def outcome(turn: Input) -> str:
        try:
            return client.assemble(**shared | turn).prefix_hash
        except CaveError as error:
            return error.code

    _, shared = split(input, "turns")
    return [outcome(turn) for turn in input["turns"]]


def assemble_again(client: Client, input: Input) -> object:
    _, first = split(input, "second")
    client.assemble(**first)
    return client.assemble(**first | input["second"])


def assemble_and_send(client: Client, input: Input) -> object:
    assembly = client.assemble(**input)
    return client.openai.chat.completions.create(assembly.request, assembly=assembly)


async def tool_search(client: Client, input: Input) -> object:
    return counted(await settle(client.search_tools(**input)))


async def tools_builder_search(client: Client, input: Input) -> object:
    options, rest = split(input, "catalog", "strategy", "initial_tool_count", "max_loaded_tools")
    tools = client.tools(**options)
    names = [tool["name"] for tool in tools.initial]
    search = await settle(tools.search(**rest))
    return {"strategy": tools.strategy, "initial_tool_names": names, **counted(search)}


def compress(client: Client, input: Input) -> object:
    return client.compress(**input)


def cave_plan(client: Client, input: Input) -> object:
    return client.plan(**input)


async def plan_after_close(client: Client, input: Input) -> object:
    await settle(client.close())
    return await settle(client.plan(**input))


async def plan_after_block(client: Client, input: Input) -> object:
    if isinstance(client, Cave):
        with client:
            pass
    else:
        async with client:
            pass
    return await settle(client.plan(**input))


def context_pack(client: Client, input: Input) -> object:
    _, rest = split(input, "options")
    return client.pack_context(**rest, **input["options"])


def checkpoint(client: Client, input: Input) -> object:
    trace, rest = open_trace(client, input)
    return trace.checkpoint(**rest)


def checkpoint_expand(client: Client, input: Input) -> object:
    trace, rest = open_trace(client, input)
    return trace.expand(**rest)


def event_tool_call(client: Client, input: Input) -> object:
    """The tool raises `raises` if that is given, and else returns `returns`."""

    def tool() -> object:
        if behaviour.get("raises") is not None:
            raise RuntimeError(behaviour["raises"])
        return behaviour.get("returns", "tool-result")

    trace, rest = open_trace(client, input)
    behaviour, options = split(rest, "returns", "raises")
    return trace.tool(function=tool, **options)


async def event_nested_tools(client: Client, input: Input) -> object:
    """`inner` runs inside `outer`; then `other` runs in a second trace."""
    trace, names = open_trace(client, input)
    await settle(trace.tool(names["outer"], lambda: trace.tool(names["inner"], lambda: None)))
    return await settle(open_trace(client, input)[0].tool(names["other"], lambda: None))


def artifacts_page(client: Client, input: Input) -> object:
    trace, rest = open_trace(client, input)
    return trace.artifacts.page(rest["value"], **rest["options"])


def artifacts_get(client: Client, input: Input) -> object:
    trace, rest = open_trace(client, input)
    return trace.artifacts.get(**rest)


def model_create(client: Client, input: Input) -> object:
    trace, rest = open_trace(client, input)
    return trace.raw(**rest)


def provider_create(client: Client, input: Input) -> object:
    return client.raw(**input)


def traced_route(route: str) -> Callable[..., object]:
    def handler(client: Client, input: Input, *args: object) -> object:
        trace, rest = open_trace(client, input)
        return operator.attrgetter(route)(trace)(*args, **rest)

    return handler


def bedrock(client: Client, input: Input) -> object:
    return client.bedrock(**input)


def otlp_export(client: Client, input: Input) -> object:
    """With a `trace_id`, the exporter is that trace's."""
    options, rest = split(input, "service_name", "max_spans")
    owner: Client | Trace | AsyncTrace = client
    if "trace_id" in rest:
        owner = client.trace(
            workflow=rest.get("workflow"), trace_id=rest["trace_id"], span_id=rest.get("root_span_id")
        )
    exporter = owner.exporter(**options)
    exporter.record_span(**rest["span"])
    return exporter.export(**split(rest, "timeout_ms")[0])


async def otlp_batches(client: Client, input: Input) -> object:
    """Records each batch of spans and exports it, reporting the state of the buffer afterwards."""
    exporter = client.exporter(**split(input, "batches")[1])
    rounds = []
    for batch in input["batches"]:
        ids = [exporter.record_span(**span) for span in batch]
        try:
            outcome = await settle(exporter.export())
        except GatewayError as error:
            outcome = error.code
        rounds.append(
            {"ids": ids, "outcome": outcome, "pending": exporter.pending, "dropped": exporter.dropped}
        )
    return rounds


async def jobs_unavailable(client: Client, input: Input) -> object:
    try:
        return await settle(client.jobs.submit(**input))
    except CaveError as error:
        return {"error_code": error.code}


def retry_loop_breaker(client: Client, input: Input) -> object:
    breaker = client.retry_loop_breaker(**split(input, "calls")[1])
    repeats = 0
    for index, call in enumerate(input["calls"]):
        try:
            repeats = breaker.record(**call)
        except RetryLoopError as error:
            return {"fired_at_call": index, "repeats": error.repeats, "threshold": error.threshold}
    return {"fired_at_call": -1, "repeats": repeats, "threshold": breaker.threshold}


def retry_loop_guard(client: Client, input: Input) -> object:
    """Guards each call, whose function returns the call's name. A null among them resets the breaker."""
    breaker = client.retry_loop_breaker(**split(input, "calls")[1])

    def step(call: Input | None) -> object:
        if call is None:
            breaker.reset()
            return None
        return breaker.guard(call["name"], call.get("args"), lambda: call["name"])

    return [step(call) for call in input["calls"]]


handlers: dict[str, Callable[..., object]] = {
    "context_assemble": assemble,
    "context_assemble_self": assemble,
    "context_assemble_none": assemble,
    "assemble_turns": assemble_turns,
    "assemble_again": assemble_again,
    "assemble_and_send": assemble_and_send,
    "tool_search": tool_search,
    "tool_search_embeddings": tool_search,
    "tools_builder_search": tools_builder_search,
    "compress": compress,
    "compress_toon": compress,
    "compress_passthrough": compress,
    "compress_bad_report": compress,
    "compress_optimistic_ratio": compress,
    "compress_unchanged_false_claim": compress,
    "cave_plan": cave_plan,
    "plan_after_close": plan_after_close,
    "plan_after_block": plan_after_block,
    "context_pack": context_pack,
    "checkpoint": checkpoint,
    "checkpoint_expand": checkpoint_expand,
    "event_tool_call": event_tool_call,
    "event_nested_tools": event_nested_tools,
    "artifacts_page": artifacts_page,
    "artifacts_get": artifacts_get,
    "model_create_async": model_create,
    "model_create_traced": model_create,
    "provider_create_untraced": provider_create,
    **{f"trace.{route}": traced_route(route) for route in MODEL_ROUTES},
    "bedrock": bedrock,
    "bedrock_mantle": bedrock,
    "otlp_export": otlp_export,
    "otlp_export_traced": otlp_export,
    "otlp_batches": otlp_batches,
    "jobs_unavailable": jobs_unavailable,
    "retry_loop_breaker": retry_loop_breaker,
    "retry_loop_breaker_key_order": retry_loop_breaker,
    "retry_loop_guard": retry_loop_guard,
}
