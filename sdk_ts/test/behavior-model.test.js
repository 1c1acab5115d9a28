import assert from "node:assert/strict";
import { test } from "node:test";
import { InvalidArgumentError } from "cave-sdk";
import { BehaviorEngine, GrantError } from "cave-sdk/behavior";
import { holds } from "../dist/behavior/assertions.js";
import { MISSING } from "../dist/behavior/values.js";

const responses = { 200: {}, 400: {} };
const put = {
  operationId: "put",
  parameters: [{ name: "n", in: "query", schema: { type: "integer" } }],
  requestBody: { content: { "application/json": { schema: { type: "object" } } } },
  responses,
};
const engine = new BehaviorEngine({
  openapi: "3.1.0",
  paths: { "/": { get: { operationId: "get", responses }, put } },
});
const first = { id: "first", operationId: "get", capture: { c: "/c" } };
const model = (step = {}) => ({
  format: 1,
  name: "m",
  initial: { word: "w" },
  steps: [first, { id: "s", operationId: "put", ...step }],
});
const asserting = (op, more) => model({ assert: [{ id: "a", pointer: "", op, ...more }] });
const names = (length) => Array.from({ length }, (_, n) => `v${n}`);
const variables = (count) => Object.fromEntries(names(count).map((name) => [name, ""]));
const neverRun = () => assert.fail("code in the model was run");

test("a wrong model is refused", () => {
  const loop = [];
  loop.push(loop);
  const notJson = [
    NaN,
    undefined,
    1n,
    new Array(2),
    new Date(),
    new Map(),
    "\ud800",
    { toJSON: neverRun },
    { [Symbol()]: 1 },
    Object.defineProperty({}, "a", { get: neverRun, enumerable: true }),
    Object.defineProperty({}, "a", { value: 1 }),
    Object.assign([], { a: 1 }),
    new Proxy({}, { ownKeys: neverRun }),
  ];
  for (const [data, message] of [
    [{ ...model(), format: true }, /format must be 1/],
    [{ ...model(), extra: 1 }, /unknown key "extra"/],
    [{ ...model(), transitions: [first] }, /either steps or transitions/],
    [{ ...model(), steps: [] }, /1 to 64 items/],
    [{ ...model(), steps: names(65).map((id) => ({ ...first, id })) }, /1 to 64 items/],
    [{ ...model(), initial: variables(33) }, /more than 32 state variables/],
    [model({ capture: variables(63) }), /more than 64 state variables and captures/],
    [model({ id: "first" }), /repeats the id first/],
    [model({ id: "s\n" }), /steps\[1\].id must match/],
    [model({ set: { constructor: 1 } }), /not in model.initial/],
    [model({ requires: null }), /requires must be an object/],
    [model({ requires: { word: "other" } }), /cannot run/],
    [model({ capture: { word: "/a" } }), /would overwrite/],
    [model({ capture: { d: "a" } }), /must be a JSON Pointer/],
    [model({ body: { $from: "d" }, capture: { d: "" } }), /nor captured before it/],
    [model({ body: { $from: "c", x: 1 } }), /alone in its object/],
    [model({ body: [], parameters: { n: { $from: "c" } } }), /breaks its schema/],
    [model({ parameters: { n: { $from: "word" } } }), /breaks its schema/],
    [model({ body: [], negative: true, status: 200 }), /from 400 to 499/],
    [model({ status: true }), /from 200 to 599/],
    [asserting("eq"), /needs an expected value/],
    [asserting("exists", { expected: 1 }), /takes no expected value/],
    [asserting("length", { expected: -1 }), /not negative/],
    [asserting("gte", { expected: true }), /needs a number/],
    [asserting("lte", { expected: { $from: "word" } }), /needs a number/],
    [model({ assert: names(33).map((id) => ({ id, pointer: "", op: "exists" })) }), /0 to 32/],
    ...notJson.map((a) => [model({ body: { a } }), /not strict JSON/]),
    ...[2 ** 53, -1e16].map((a) => [model({ body: { a } }), /past 2\^53-1/]),
    [model({ body: loop }), /contains itself/],
    [model({ body: { a: "é".repeat(33_000) } }), /64 KiB/],
    [model({ body: names(30).reduce((inner) => Array(9).fill(inner), []) }), /64 KiB/],
  ]) {
    assert.throws(() => engine.plan(data), { code: "cave_behavior_model", message }, String(message));
  }
});

test("a wrong option is refused", () => {
  for (const options of [
    { allowWrite: 1 },
    { allowWrite: null },
    { allow_write: true },
    { steps: 65 },
    { seed: true },
  ]) {
    assert.throws(() => engine.plan(model(), options), InvalidArgumentError);
  }
});

test("planning checks permissions only when asked", () => {
  assert.deepEqual(engine.plan(model(), { checkPermissions: true, allowWrite: true }), engine.plan(model()));
  assert.throws(() => engine.plan(model(), { checkPermissions: true }), GrantError);
});

test("assertion ops", () => {
  for (const [op, expected, good, bad] of [
    ["eq", 1, [1], [true, "1", MISSING]],
    ["eq", null, [null], [MISSING]],
    ["ne", 1, [true, null], [1, MISSING]],
    ["exists", null, [null, false], [MISSING]],
    ["absent", null, [MISSING], [null]],
    ["length", 1, ["😀", [[]]], [{ length: 1 }, 1, "ab", MISSING]],
    ["gte", 1, [1, 1.5], [true, "2", 0, MISSING]],
    ["lte", 1, [1, -1], [null, false, 2, MISSING]],
  ]) {
    assert.deepEqual(
      [...good, ...bad].filter((actual) => holds(op, actual, expected)),
      good,
      op,
    );
  }
});
