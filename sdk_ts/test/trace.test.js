import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { InvalidArgumentError } from "cave-sdk";
import { answer, serve } from "./gateway.js";

test("a tool's own error outlives a failed event", async (t) => {
  const { cave } = await serve(t, answer("", 500));
  const failure = new RangeError("no such card");
  await assert.rejects(
    cave.trace().tool("renew", () => Promise.reject(failure)),
    (error) => error === failure,
  );
});

test("a tool is timed but not limited", async (t) => {
  const { cave, requests } = await serve(t);
  await cave.trace().tool("wait", () => setTimeout(310), { timeoutMs: 250 });
  assert.ok(requests[0].body.duration_ms >= 300 && requests[0].body.duration_ms < 5000);
});

test("a tool with a bad argument does not run", async (t) => {
  const { cave } = await serve(t);
  let runs = 0;
  for (const wrong of [{ options: { ratio: NaN } }, { timeoutMs: 0 }]) {
    await assert.rejects(
      cave.trace().tool("renew", () => runs++, wrong),
      InvalidArgumentError,
    );
  }
  assert.equal(runs, 0);
});

test("concurrent tools are numbered as they start", async (t) => {
  const { cave, requests } = await serve(t);
  const trace = cave.trace();
  let finish;
  const slow = trace.tool(
    "slow",
    () =>
      new Promise((resolve) => {
        finish = resolve;
      }),
  );
  assert.equal(await trace.tool("quick", () => 7), 7);
  finish(true);
  assert.equal(await slow, true);
  assert.deepEqual(
    requests.map(({ body }) => `${body.name} ${body.sequence}`),
    ["quick 2", "slow 1"],
  );
});
