// The runner for JavaScript and TypeScript SDKs: `node main.mjs ADAPTER`. One message in, one observation out.
import { fstatSync } from "node:fs";
import { loadAdapter, loadTypeScript } from "./adapter.mjs";
import { perform } from "./call.mjs";
import { receive, send } from "./channel.mjs";
import * as clock from "./clock.mjs";
import * as fetchMock from "./fetch.mjs";
import { deferOptimizer } from "./optimizer.mjs";
import { drain, releaseHandles, withVirtualTime } from "./pending.mjs";
import { Failure, owner, Run } from "./run.mjs";
import * as sockets from "./sockets.mjs";

const PROTOCOL = 1;

const printed = () => fstatSync(2).size;

/** @param {string} path */
async function load(path) {
  if (Number.parseInt(process.versions.node, 10) < 20) {
    throw new Failure("missing", `the runner needs Node.js 20 or newer, and this is ${process.version}`);
  }
  await loadTypeScript(path); // First: tsx looks for a parent process on a socket of its own.
  sockets.install();
  clock.install();
  void Response; // Node loads fetch on first use, which should not count against the first case.
  if (process.env.PARITY_TRANSPORT === "mock") fetchMock.install();
  return loadAdapter(path);
}

/** @param {any} error */
function loadError(error) {
  const lines = String(error instanceof Failure ? error.message : (error?.stack ?? error)).split("\n");
  return lines.filter((line) => !/^\s+at .*(node:|runners.node)/.test(line)).join("\n");
}

await send({ type: "hello", protocol: PROTOCOL, token: process.env.PARITY_TOKEN, features: ["pipelining"] });
const adapter = await load(String(process.argv[2])).catch(async (error) => {
  await send({ type: "failed", message: loadError(error) });
  process.exit(1);
});
clock.endLoading();
await send({ type: "ready", handlers: [...adapter.handlers.keys()], printed: printed() });
releaseHandles();
deferOptimizer();

for (;;) {
  const message = await receive();
  const call = message.surface ? (await import("./surface.mjs")).performTracked : perform;
  const run = new Run(message.id, message.mock, message.paced);
  run.skipped = message.clock_ms ?? 0;
  Run.active = run;
  const outcome = await withVirtualTime(owner.run(run, call, adapter, message));
  const pendingMs = await drain(run);
  await send({
    type: "observed",
    id: run.id,
    mocked: run.mocked,
    waits_ms: run.waits,
    pending_ms: pendingMs,
    ...outcome,
    printed: printed(),
  });
}
