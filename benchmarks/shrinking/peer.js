// Runs a model's transitions as fast-check commands, and prints one JSON result for each seed.
// Usage: node peer.js DESCRIPTION MODEL BASE SEED...
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import fc from "fast-check";

const [descriptionFile, modelFile, base, ...seeds] = process.argv.slice(2);
const description = JSON.parse(readFileSync(descriptionFile, "utf8"));
const model = JSON.parse(readFileSync(modelFile, "utf8"));

const operations = new Map(
  Object.entries(description.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, { operationId }]) => [operationId, { method, path }]),
  ),
);

async function send(operationId, parameters = {}, body = undefined) {
  const { method, path } = operations.get(operationId);
  const url = base + path.replace(/\{(\w+)\}/g, (_, name) => parameters[name]);
  const response = await new Promise((resolve, reject) =>
    request(url, { method }, resolve).on("error", reject).end(JSON.stringify(body)),
  );
  if (response.statusCode === 204) return { status: response.resume().statusCode };
  return { status: response.statusCode, value: await json(response) };
}

/** Covers what the shop's model uses: `eq`, and pointers one level deep. */
function command(step) {
  const references = [...JSON.stringify(step).matchAll(/"\$from":"(\w+)"/g)].map((match) => match[1]);
  if (step.assert?.some(({ op }) => op !== "eq")) throw new Error(`${step.id}: only eq is supported`);
  return {
    toString: () => step.id,
    check: (state) =>
      Object.entries(step.requires ?? {}).every(([name, value]) => state[name] === value) &&
      references.every((name) => name in state),
    async run(state, executed) {
      executed.push(step.id);
      const bound = JSON.parse(JSON.stringify(step), (_, value) =>
        value?.$from ? state[value.$from] : value,
      );
      const { status, value } = await send(step.operationId, bound.parameters, bound.body);
      assert.equal(status, step.status);
      for (const { pointer, expected } of bound.assert ?? [])
        assert.deepEqual(value[pointer.slice(1)], expected);
      for (const [name, pointer] of Object.entries(step.capture ?? {})) state[name] = value[pointer.slice(1)];
      Object.assign(state, step.set);
    },
  };
}

// Without `size`, fast-check stops at 10 commands whatever `maxCommands` says.
const sequences = () =>
  fc.commands(
    model.transitions.map((step) => fc.constant(command(step))),
    { maxCommands: 100, size: "max" },
  );

async function measure(seed) {
  const result = { witness: null, resets_to_find: 0, resets_after_find: 0 };
  let broken;
  const property = fc.asyncProperty(sequences(), async (commands) => {
    const executed = [];
    try {
      result[result.witness ? "resets_after_find" : "resets_to_find"] += 1;
      await send("reset");
      await fc.asyncModelRun(() => ({ model: { ...model.initial }, real: executed }), commands);
    } catch (error) {
      if (error instanceof assert.AssertionError) result.witness = executed;
      else broken = error;
      throw error;
    }
  });
  await fc.check(property, { seed, numRuns: 100 });
  // fast-check takes any exception for a finding, and a lost connection is not one.
  if (broken) throw broken;
  return result;
}

for (const seed of seeds) console.log(JSON.stringify(await measure(Number(seed))));
