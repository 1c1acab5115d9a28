// The TypeScript client. gateway_handlers.py has the same handlers, in the same order.
//
// An operation needs one only if it takes several steps, or words its input or result in its own way.

import { BehaviorEngine } from "../sdk_ts/dist/behavior/index.js";
import { Cave, CaveError, GatewayError, RetryLoopError } from "../sdk_ts/dist/index.js";
import { handlers as nativeHandlers } from "./native-handlers.mjs";

const MODEL_ROUTES = [
  "raw",
  "openai.raw",
  "openai.responses.create",
  "openai.chat.completions.create",
  "anthropic.raw",
  "gemini.raw",
  "vertex.raw",
];

export const client = (config) =>
  "spec" in config ? new BehaviorEngine(config.spec) : new Cave(camel(config));

/** Respells one level of argument names. What lies below is the caller's data, except for a catalog's tools. */
function camel(input) {
  if (input?.constructor !== Object) return input;
  return Object.fromEntries(
    Object.entries(input).map(([key, value]) => [
      key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase()),
      key === "catalog" && Array.isArray(value) ? value.map(camel) : value,
    ]),
  );
}

function openTrace(cave, input) {
  const { workflow, tags, traceId, spanId, ...rest } = camel(input);
  return [cave.trace({ workflow, tags, traceId, spanId }), rest];
}

function counted({ tools, ...search }) {
  if (search.sessionId === null) delete search.sessionId;
  return { ...search, toolCount: tools.length };
}

function recordSpan(exporter, { name, ...span }) {
  return exporter.recordSpan(name, camel(span));
}

function assemble(cave, input) {
  return cave.assemble(camel(input));
}

/** Each turn is merged over the other arguments, and gives its prefix hash or its error's code. */
function assembleTurns(cave, { turns, ...shared }) {
  return turns.map((turn) => {
    try {
      return cave.assemble(camel({ ...shared, ...turn })).prefixHash;
    } catch (error) {
      if (!(error instanceof CaveError)) throw error;
      return error.code;
    }
  });
}

function assembleAgain(cave, { second, ...first }) {
  cave.assemble(camel(first));
  return cave.assemble(camel({ ...first, ...second }));
}

function assembleAndSend(cave, input) {
  const assembly = cave.assemble(camel(input));
  return cave.openai.chat.completions.create(assembly.request, { assembly });
}

async function toolSearch(cave, { query, ...options }) {
  return counted(await cave.searchTools(query, camel(options)));
}

async function toolsBuilderSearch(cave, input) {
  const { catalog, strategy, initialToolCount, maxLoadedTools, query, ...rest } = camel(input);
  const tools = cave.tools({ catalog, strategy, initialToolCount, maxLoadedTools });
  const names = tools.initial.map((tool) => tool.name);
  return { strategy: tools.strategy, initialToolNames: names, ...counted(await tools.search(query, rest)) };
}

function compress(cave, { payload, ...options }) {
  return cave.compress(payload, camel(options));
}

function cavePlan(cave, input) {
  return cave.plan(camel(input));
}

function planAfterClose(cave, input) {
  cave.close();
  return cave.plan(camel(input));
}

function contextPack(cave, { query, options, ...rest }) {
  return cave.packContext(query, camel({ ...rest, ...options }));
}

function checkpoint(cave, input) {
  const [trace, { messages, ...options }] = openTrace(cave, input);
  return trace.checkpoint(messages, options);
}

function checkpointExpand(cave, input) {
  const [trace, { sourceRef, ...options }] = openTrace(cave, input);
  return trace.expand(sourceRef, options);
}

/** The tool throws `raises` if that is given, and else returns `returns`. */
function eventToolCall(cave, input) {
  const [trace, { name, returns = "tool-result", raises = null, ...options }] = openTrace(cave, input);
  const tool = () => {
    if (raises !== null) throw new Error(raises);
    return returns;
  };
  return trace.tool(name, tool, options);
}

/** `inner` runs inside `outer`; then `other` runs in a second trace. */
async function eventNestedTools(cave, input) {
  const [trace, names] = openTrace(cave, input);
  await trace.tool(names.outer, () => trace.tool(names.inner, () => null));
  return openTrace(cave, input)[0].tool(names.other, () => null);
}

function artifactsPage(cave, input) {
  const [trace, { value, options }] = openTrace(cave, input);
  return trace.artifacts.page(value, camel(options));
}

function artifactsGet(cave, input) {
  const [trace, { artifactId, ...options }] = openTrace(cave, input);
  return trace.artifacts.get(artifactId, options);
}

function modelCreate(cave, input) {
  const [trace, { path, body, ...options }] = openTrace(cave, input);
  return trace.raw(path, body, options);
}

function providerCreate(cave, { path, body, ...options }) {
  return cave.raw(path, body, camel(options));
}

function tracedRoute(route) {
  const owners = route.split(".");
  const method = owners.pop();
  return (cave, input, ...args) => {
    const [trace, options] = openTrace(cave, input);
    return owners.reduce((owner, name) => owner[name], trace)[method](...args, options);
  };
}

function bedrock(cave, { region, endpoint }) {
  return cave.bedrock(region, endpoint);
}

/** With a `trace_id`, the exporter is that trace's. */
function otlpExport(cave, input) {
  const { span, workflow, traceId, rootSpanId, timeoutMs, ...options } = camel(input);
  const owner = traceId === undefined ? cave : cave.trace({ workflow, traceId, spanId: rootSpanId });
  const exporter = owner.exporter(options);
  recordSpan(exporter, span);
  return exporter.export({ timeoutMs });
}

/** Records each batch of spans and exports it, reporting the state of the buffer afterwards. */
async function otlpBatches(cave, { batches, ...options }) {
  const exporter = cave.exporter(camel(options));
  const rounds = [];
  for (const batch of batches) {
    const ids = batch.map((span) => recordSpan(exporter, span));
    const outcome = await exporter.export().catch((error) => {
      if (!(error instanceof GatewayError)) throw error;
      return error.code;
    });
    rounds.push({ ids, outcome, pending: exporter.pending, dropped: exporter.dropped });
  }
  return rounds;
}

function jobsUnavailable(cave, { body, ...options }) {
  return cave.jobs.submit(body, camel(options)).catch((error) => {
    if (!(error instanceof CaveError)) throw error;
    return { errorCode: error.code };
  });
}

function retryLoopBreaker(cave, { calls, ...options }) {
  const breaker = cave.retryLoopBreaker(options);
  let repeats = 0;
  for (const [index, call] of calls.entries()) {
    try {
      repeats = breaker.record(call.name, call.args);
    } catch (error) {
      if (!(error instanceof RetryLoopError)) throw error;
      return { firedAtCall: index, repeats: error.repeats, threshold: error.threshold };
    }
  }
  return { firedAtCall: -1, repeats, threshold: breaker.threshold };
}

/** Guards each call, whose function returns the call's name. A null among them resets the breaker. */
function retryLoopGuard(cave, { calls, ...options }) {
  const breaker = cave.retryLoopBreaker(options);
  return calls.map((call) => {
    if (call === null) {
      breaker.reset();
      return null;
    }
    return breaker.guard(call.name, call.args, () => call.name);
  });
}

export const handlers = {
  context_assemble: assemble,
  context_assemble_self: assemble,
  context_assemble_none: assemble,
  assemble_turns: assembleTurns,
  assemble_again: assembleAgain,
  assemble_and_send: assembleAndSend,
  tool_search: toolSearch,
  tool_search_embeddings: toolSearch,
  tools_builder_search: toolsBuilderSearch,
  compress,
  compress_toon: compress,
  compress_passthrough: compress,
  compress_bad_report: compress,
  compress_optimistic_ratio: compress,
  compress_unchanged_false_claim: compress,
  cave_plan: cavePlan,
  plan_after_close: planAfterClose,
  plan_after_block: planAfterClose,
  context_pack: contextPack,
  checkpoint,
  checkpoint_expand: checkpointExpand,
  event_tool_call: eventToolCall,
  event_nested_tools: eventNestedTools,
  artifacts_page: artifactsPage,
  artifacts_get: artifactsGet,
  model_create_async: modelCreate,
  model_create_traced: modelCreate,
  provider_create_untraced: providerCreate,
  ...Object.fromEntries(MODEL_ROUTES.map((route) => [`trace.${route}`, tracedRoute(route)])),
  bedrock,
  bedrock_mantle: bedrock,
  otlp_export: otlpExport,
  otlp_export_traced: otlpExport,
  otlp_batches: otlpBatches,
  jobs_unavailable: jobsUnavailable,
  retry_loop_breaker: retryLoopBreaker,
  retry_loop_breaker_key_order: retryLoopBreaker,
  retry_loop_guard: retryLoopGuard,
  ...nativeHandlers,
};
