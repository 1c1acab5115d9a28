import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { BadResponseError, Cave, ConnectionFailedError, TimedOutError } from "cave-sdk";
import { answer, SETTINGS, serve } from "./gateway.js";

const OPENINGS = {
  headers: "HTTP/1.1 200 OK\r\nx-padding: ",
  body: "HTTP/1.1 200 OK\r\ncontent-length: 1000000000\r\n\r\n",
};

for (const [part, opening] of Object.entries(OPENINGS)) {
  test(`the deadline holds against dripping ${part}`, { timeout: 10_000 }, async (t) => {
    let hungUp;
    const gateway = await serve(t, ({ socket }) => {
      socket.write(opening);
      const drip = setInterval(() => socket.write("1"), 10);
      hungUp = new Promise((resolve) => socket.on("close", () => resolve(clearInterval(drip))));
    });
    const began = performance.now();
    await assert.rejects(gateway.cave.plan({ timeoutMs: 300 }), {
      name: "TimedOutError",
      message: "GET /sdk/v1/cave-plan: no complete reply within 300 ms.",
    });
    assert.ok(performance.now() - began < 2000);
    await hungUp;

    gateway.script = answer('{"next": true}');
    assert.deepEqual(await gateway.cave.plan(), { next: true });
  });
}

test("the deadline holds for a fetch that ignores its signal", async () => {
  const cave = new Cave({ ...SETTINGS, timeoutMs: 10, fetch: () => new Promise(() => {}) });
  await assert.rejects(cave.plan(), TimedOutError);
});

test("default deadlines", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const cave = new Cave({ ...SETTINGS, fetch: () => new Promise(() => {}) });
  const [plan, model, compression] = [cave.plan(), cave.openai.responses.create({}), cave.compress("text")];
  t.mock.timers.tick(30_000);
  await assert.rejects(plan, { timeoutMs: 30_000 });
  assert.equal(await Promise.race([compression, setImmediate()]), undefined);
  t.mock.timers.tick(270_000);
  await assert.rejects(model, { timeoutMs: 300_000 });
  assert.equal((await compression).output, "text");
});

test("a signal cancels a call, even one with a fallback", async (t) => {
  const controller = new AbortController();
  const reason = new Error("the reader left");
  const { cave, requests } = await serve(t, () => controller.abort(reason));
  await assert.rejects(cave.compress("text", { signal: controller.signal }), reason);
  await assert.rejects(cave.compress("text", { signal: controller.signal }), reason);
  assert.equal(requests.length, 1);
});

test("a finished call leaves no timer or listener", async (t) => {
  const { cave } = await serve(t);
  const { signal } = new AbortController();
  await cave.plan({ signal });
  assert.deepEqual(getEventListeners(signal, "abort"), []);
  assert.ok(!process.getActiveResourcesInfo().includes("Timeout"));
});

test("an endless reply is cut off", async (t) => {
  const { cave } = await serve(t, (response) => {
    const flood = () => response.write(Buffer.alloc(2 ** 20, " "));
    response.on("drain", flood);
    flood();
  });
  await assert.rejects(
    cave.plan(),
    (error) => error instanceof BadResponseError && /64 MiB/.test(error.message),
  );
});

test("a connection that is dropped", async (t) => {
  const { cave } = await serve(t, ({ socket }) => socket.destroy());
  await assert.rejects(cave.plan(), ConnectionFailedError);
});

test("a gzipped reply", async (t) => {
  const { cave } = await serve(t, answer(gzipSync('{"moves": []}'), 200, { "content-encoding": "gzip" }));
  assert.deepEqual(await cave.plan(), { moves: [] });
});
