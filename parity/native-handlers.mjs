// Handlers that make what a contract cannot write: native or huge values, an environment, a transport.
//
// native_handlers.py has the same ones, in the same order.

import { inspect } from "node:util";
import * as sdk from "../sdk_ts/dist/index.js";

const KEY = "ck_fake_library_0002";

function anotherClient(fetch) {
  return new sdk.Cave({ apiKey: KEY, baseUrl: "http://cave.example", agent: "librarian", fetch });
}

/** The fuzzer tries any number as a size. */
function bounded(size, most) {
  if (!Number.isInteger(size) || size < 0 || size > most) {
    throw new RangeError(`A size must be a whole number up to ${most}.`);
  }
  return size;
}

function nested(levels, wrap) {
  let value = 1;
  for (let level = 0; level < levels; level++) value = wrap(value);
  return value;
}

function cycle() {
  const value = [];
  value.push(value);
  return value;
}

const VALUES = {
  lists: (size) => nested(size, (inner) => [inner]),
  objects: (size) => nested(size, (inner) => ({ a: inner })),
  nines: (size) => 10n ** BigInt(size) - 1n,
  power_of_ten: (size) => 10n ** BigInt(size),
  negative_power_of_ten: (size) => -(10n ** BigInt(size)),
  nan: () => Number.NaN,
  infinity: () => Number.POSITIVE_INFINITY,
  instance: () => Object.assign(new (class Book {})(), { a: 1 }),
  bare_mapping: () => Object.assign(Object.create(null), { a: 1 }),
  cycle,
};
const USES = {
  tag: (cave, value) => cave.trace({ tags: { value } }),
  breaker_args: (cave, value) => cave.retryLoopBreaker().record("find_book", value),
  guarded_function: (cave, value) => cave.retryLoopBreaker().guard("find_book", 1, value),
  cost: (cave, value) => cave.exporter().recordSpan("answer", { costUsd: value }),
};
const CALLS = {
  plan: (cave) => cave.plan(),
  compress: (cave) => cave.compress("due"),
  raw: (cave) => cave.raw("/x", {}),
  expand: (cave) => cave.trace().expand("c-1"),
  artifact: (cave) => cave.trace().artifacts.get("a-1"),
};

function nativeValue(cave, { use, value, size }) {
  USES[use](cave, VALUES[value](bounded(size, 5000)));
  return "accepted";
}

function ambientWorkflow(_cave, { variable }) {
  process.env.CAVE_WORKFLOW = variable ?? "";
  try {
    return anotherClient().trace().workflow;
  } finally {
    delete process.env.CAVE_WORKFLOW;
  }
}

function ownTransportEchoes(_cave, input) {
  return CALLS[input.method](
    anotherClient(async (url, { method }) => Response.json({ method, url, messages: [] })),
  );
}

/** The reply is `{}`, padded with spaces to `size` bytes. */
function ownTransportAnswers(_cave, { size, proxy_refuses: proxyRefuses }) {
  const content = Buffer.alloc(Math.max(bounded(size, 2 ** 26 + 1), 2), " ");
  content.write("{}");
  const status = proxyRefuses ? 407 : 200;
  return anotherClient(async () => new Response(content, { status })).plan();
}

/** With the library's own time-out, or else with an error that quotes the key. */
function ownTransportFails(_cave, { method, times_out: timesOut }) {
  const cause = timesOut ? { code: "UND_ERR_HEADERS_TIMEOUT" } : new Error(`no route for ${KEY}`);
  return CALLS[method](anotherClient(() => Promise.reject(new TypeError("fetch failed", { cause }))));
}

/** After how many seconds the transport is told to give up. */
function ownTransportDeadline(_cave, { method }) {
  return new Promise((resolve) => {
    const began = performance.now();
    const seconds = () => Math.round((performance.now() - began) / 10_000) * 10;
    const silence = (_url, { signal }) =>
      new Promise(() => signal.addEventListener("abort", () => resolve(seconds())));
    CALLS[method](anotherClient(silence)).catch(() => {});
  });
}

function flag() {
  let set;
  const isSet = new Promise((resolve) => {
    set = resolve;
  });
  return { set, wait: () => isSet };
}

function suppressTimeOut(error) {
  if (!(error instanceof sdk.TimedOutError)) throw error;
}

/** The transport is ready to send only after the call has timed out. Then the client makes another. */
async function lateConnection(cave) {
  const [timedOut, finished] = [flag(), flag()];
  const slow = anotherClient(async (url, init) => {
    await timedOut.wait();
    return fetch(url, init).finally(finished.set);
  });
  await slow.raw("/late", {}, { timeoutMs: 50 }).catch(suppressTimeOut);
  timedOut.set();
  await finished.wait();
  return cave.plan();
}

/** The reply's body starts only after the call has timed out. Is it read to its end? */
async function lateBody() {
  const [timedOut, closed] = [flag(), flag()];
  let ended = false;
  async function* body() {
    try {
      await timedOut.wait();
      yield* [Buffer.from("{"), Buffer.from("}")];
      ended = true;
    } finally {
      closed.set();
    }
  }
  await anotherClient(async () => ({ status: 200, body: body() }))
    .plan({ timeoutMs: 20 })
    .catch(suppressTimeOut);
  timedOut.set();
  await closed.wait();
  return ended;
}

/** Python interrupts a call with a `BaseException`, where TypeScript has a signal. */
function interruptedCompress() {
  const controller = new AbortController();
  const cave = anotherClient(() => new Promise(() => controller.abort("interrupted")));
  return cave.compress("due", { signal: controller.signal }).catch((reason) => reason);
}

/** Uses slots b, a and b again, then `others` more. Gives the outcomes of changing b and a. */
function assembleAmongMany(cave, { others }) {
  function outcome(content, ...ids) {
    const slots = ids.map((id) => ({ id, stability: "stable", content }));
    try {
      cave.assemble({ provider: "openai", model: "m-1", sessionId: "visit-1", slots });
    } catch (error) {
      if (!(error instanceof sdk.StabilityError)) throw error;
      return error.code;
    }
    return "accepted";
  }

  outcome("", "b", "a");
  outcome("", "b");
  outcome("", ...Array.from({ length: bounded(others, 10_000) }, (_, index) => String(index)));
  return { b: outcome("new", "b"), a: outcome("new", "a") };
}

function otlpManySpans(cave, { spans }) {
  const exporter = cave.exporter();
  for (let left = bounded(spans, 10_001); left > 0; left--) exporter.recordSpan("answer");
  return { pending: exporter.pending, dropped: exporter.dropped };
}

/** How many whole minutes ago, by the default end time, a span ended that was recorded just now. */
async function otlpSpanAge() {
  const exporter = anotherClient(async (_url, { body }) => {
    const span = JSON.parse(body).resourceSpans[0].scopeSpans[0].spans[0];
    return Response.json({ end: Number(span.endTimeUnixNano) / 1e9 });
  }).exporter();
  exporter.recordSpan("answer");
  const { end } = await exporter.export();
  return Math.floor(Math.abs(Date.now() / 1000 - end) / 60);
}

/** The tool takes 10,000 seconds of virtual time. */
function eventSlowTool(cave) {
  return cave.trace().tool("wait", () => new Promise((resolve) => setTimeout(resolve, 10_000_000)));
}

function handlesShowTheKey() {
  const cave = anotherClient();
  const handles = [cave, cave.openai, cave.trace(), cave.tools({ catalog: [] }), cave.exporter()];
  return inspect(handles, { depth: null, showHidden: true }).includes(KEY);
}

/** The name, base and code of each exported error class. */
function errorClasses() {
  const classes = Object.values(sdk).filter((each) => each.prototype instanceof Error);
  return classes.map((each) => {
    const { name, code } = new each("", {});
    return [name, each === sdk.CaveError ? null : Object.getPrototypeOf(each).name, code];
  });
}

export const handlers = {
  native_value: nativeValue,
  ambient_workflow: ambientWorkflow,
  own_transport_echoes: ownTransportEchoes,
  own_transport_answers: ownTransportAnswers,
  own_transport_fails: ownTransportFails,
  own_transport_deadline: ownTransportDeadline,
  late_connection: lateConnection,
  late_body: lateBody,
  interrupted_compress: interruptedCompress,
  assemble_among_many: assembleAmongMany,
  otlp_many_spans: otlpManySpans,
  otlp_span_age: otlpSpanAge,
  event_slow_tool: eventSlowTool,
  handles_show_the_key: handlesShowTheKey,
  error_classes: errorClasses,
};
