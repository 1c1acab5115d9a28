// The runner for JavaScript and TypeScript SDKs: `node main.mjs ADAPTER`. One message in, one observation out.
import { fstatSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { loadAdapter, loadTypeScript } from "./adapter.mjs";
import { removeFiles } from "./arguments.mjs";
import { perform } from "./call.mjs";
import { receive, send, socket } from "./channel.mjs";
import * as clock from "./clock.mjs";
import * as errors from "./errors.mjs";
import * as fetchMock from "./fetch.mjs";
import * as random from "./random.mjs";
import { asProblem, cause, Failure, Run } from "./run.mjs";
import * as sockets from "./sockets.mjs";
import * as timers from "./timers.mjs";
import * as waiting from "./waiting.mjs";

const PROTOCOL = 2;

const printed = () => fstatSync(2).size;

/** @param {string} path */
async function load(path) {
  if (Number.parseInt(process.versions.node, 10) < 20) {
    throw new Failure("missing", `the runner needs Node.js 20 or newer, and this is ${process.version}`);
  }
  await loadTypeScript(path); // First: tsx looks for a parent process on a socket of its own.
  for (const part of [sockets, clock, timers, random, errors, waiting, fetchMock]) part.install();
  syncBuiltinESMExports();
  socket.unref();
  return waiting.withVirtualTime(cause.run("import", loadAdapter, path));
}

/** @param {any} error */
function loadError(error) {
  const lines = String(error instanceof Failure ? error.problem.message : (error?.stack ?? error)).split(
    "\n",
  );
  return lines.filter((line) => !/^\s+at .*(node:|runners.node)/.test(line)).join("\n");
}

/**
 * @param {Record<string, string | undefined>} variables
 * @returns {Record<string, string | undefined>} What they were before.
 */
function setEnvironment(variables) {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}

/**
 * @param {import("./adapter.mjs").Adapter} adapter
 * @param {import("./run.mjs").Message} message
 */
async function observe(adapter, message) {
  const call = message.surface ? (await import("./surface.mjs")).performTracked : perform;
  const run = new Run(message);
  Run.active = run;
  const before = setEnvironment(message.env ?? {});
  const calls = call(adapter, message).finally(() => run.endCalls());
  /** @type {Record<string, any>} */
  const seen = await waiting.withVirtualTime(calls).catch(asProblem);
  const done = run.elapsed;
  const isQuiet = seen.problem?.kind !== "hang" && (await waiting.finish(message.last ?? false));
  setEnvironment(before);
  removeFiles();
  return {
    ...seen,
    requests: run.requests.filter((request) => request.mocked || request.port),
    done_ms: done,
    drew: run.draws > 0 || undefined,
    spent: message.last || !isQuiet || undefined,
  };
}

const features = ["pipelining", "silence"];
await send({ type: "hello", protocol: PROTOCOL, token: process.env.PARITY_TOKEN, features });
const adapter = await load(String(process.argv[2])).catch(async (error) => {
  await send({ type: "failed", message: loadError(error) });
  process.exit(1);
});
waiting.endLoading(socket);
await send({ type: "ready", handlers: [...adapter.handlers.keys()], printed: printed() });

for (let isSpent = false; ; ) {
  const message = await receive();
  if (isSpent) continue;
  if (message.type === "exit") {
    Run.active = new Run({ id: -1, now_ms: Date.now() });
    await waiting.finish(true);
    await send({ type: "exited" });
    continue;
  }
  const seen = await observe(adapter, message);
  isSpent = seen.spent ?? false;
  await send({ type: "observed", id: message.id, ...seen, printed: printed() });
}
