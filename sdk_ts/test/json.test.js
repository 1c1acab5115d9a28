import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { BadResponseError, InvalidArgumentError, RetryLoopBreaker } from "cave-sdk";
import { answer, serve } from "./gateway.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

test("what JSON cannot hold is refused", async (t) => {
  const { cave, requests } = await serve(t);
  const values = [
    NaN,
    Infinity,
    [undefined],
    new Array(1),
    new Map(),
    new (class Card {})(),
    () => {},
    10n ** 4300n,
  ];
  for (const value of values) {
    await assert.rejects(cave.raw("/x", { value }), InvalidArgumentError);
    assert.throws(() => cave.retryLoopBreaker().record("find", value), InvalidArgumentError);
  }
  assert.deepEqual(requests, []);
});

test("a cycle is refused", async (t) => {
  const { cave } = await serve(t);
  const body = {};
  body.left = body.right = body;
  await assert.rejects(cave.raw("/x", body), /contains itself/);
});

test("undefined properties are absent, and objects may come from any realm", async (t) => {
  const { cave, requests } = await serve(t);
  await cave.raw("/x", {
    gone: undefined,
    bare: Object.create(null),
    foreign: runInNewContext("({ a: [1] })"),
  });
  assert.deepEqual(requests[0].body, { bare: {}, foreign: { a: [1] } });
});

test("a small bigint hashes as its number", () => {
  const breaker = new RetryLoopBreaker();
  breaker.record("find", [5]);
  assert.equal(breaker.record("find", [5n]), 2);
});

test("the depth limit of an argument", () => {
  assert.equal(new RetryLoopBreaker().record("find", JSON.parse(nested(200))), 1);
  assert.throws(() => new RetryLoopBreaker().record("find", JSON.parse(nested(201))), /200 levels/);
});

test("only integers past 2^53-1 become bigints", async (t) => {
  const { cave } = await serve(t, answer("[9007199254740991, -9007199254740992, 1e16, 9007199254740993.0]"));
  assert.deepEqual(await cave.raw("/x", {}), [2 ** 53 - 1, -(2n ** 53n), 1e16, 2 ** 53]);
});

test("a reply at the limits", async (t) => {
  const gateway = await serve(t, answer(nested(200)));
  assert.equal(JSON.stringify(await gateway.cave.raw("/x", {})), nested(200));
  gateway.script = answer("9".repeat(4300));
  assert.equal(await gateway.cave.raw("/x", {}), 10n ** 4300n - 1n);
});

test("a reply past the limits", async (t) => {
  const gateway = await serve(t);
  for (const body of [nested(201), nested(200_000), "9".repeat(4301)]) {
    gateway.script = answer(body);
    await assert.rejects(gateway.cave.raw("/x", {}), BadResponseError);
  }
});
