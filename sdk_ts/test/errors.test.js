import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { inspect, promisify } from "node:util";
import { Cave, CaveError } from "cave-sdk";
import { answer, KEY, SETTINGS, serve } from "./gateway.js";

const shown = (value) =>
  inspect(value, { depth: null, showHidden: true, getters: true }) + JSON.stringify(value);
const hidesKey = (error) => error instanceof CaveError && !shown(error).includes(KEY);

test("no inspection shows the key", () => {
  const cave = new Cave(SETTINGS);
  for (const handle of [cave, cave.trace(), cave.tools({ catalog: [] }), cave.exporter()]) {
    assert.ok(!shown(handle).includes(KEY));
  }
});

test("an error body does not echo keys", async (t) => {
  const upstreamKey = 'fake-"upstream"-key';
  const { cave } = await serve(t, answer(JSON.stringify([KEY, upstreamKey]), 401));
  await assert.rejects(cave.raw("/x", {}, { upstreamKey }), { body: '["[redacted]","[redacted]"]' });
});

test("a protocol error does not echo the key", async (t) => {
  const { cave } = await serve(t, ({ socket }) => socket.end(`authorization: Bearer ${KEY}\r\n\r\n`));
  await assert.rejects(cave.plan(), hidesKey);
});

test("a refused setting is not quoted", () => {
  assert.throws(() => new Cave({ ...SETTINGS, apiKey: `${KEY}\n` }), hidesKey);
  assert.throws(() => new Cave({ ...SETTINGS, baseUrl: `http://me:${KEY}@127.0.0.1` }), hidesKey);
  assert.throws(() => new Cave(KEY), hidesKey);
});

test("a fallback is logged without the key", async (t) => {
  const { server } = await serve(t, answer(KEY, 500));
  const settings = JSON.stringify({ ...SETTINGS, baseUrl: `http://127.0.0.1:${server.address().port}` });
  const program = `import("${import.meta.resolve("cave-sdk")}").then((sdk) => new sdk.Cave(${settings}).compress(""))`;
  const { stderr } = await promisify(execFile)(process.execPath, ["-e", program], {
    env: { NODE_DEBUG: "cave-sdk" },
  });
  assert.match(
    stderr,
    /^CAVE-SDK \d+: Carrying on after POST \/sdk\/v1\/compress: the gateway answered 500\.\n$/,
  );
});

test("a stack starts with the class and the way out", () => {
  assert.throws(() => new Cave(SETTINGS).bedrock("sa-east-1", "agents"), {
    stack: /^InvalidArgumentError: endpoint must be runtime or mantle, not "agents"\./,
  });
});

test("a misspelt option is refused", async (t) => {
  const { cave, requests } = await serve(t);
  await assert.rejects(cave.compress("text", { content_type: "log" }), {
    code: "cave_invalid_argument",
    message: '"content_type" is not an option here. Use contentType, timeoutMs, signal.',
  });
  assert.deepEqual(requests, []);
});
