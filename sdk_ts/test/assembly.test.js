import assert from "node:assert/strict";
import { test } from "node:test";
import { Cave, StabilityError } from "cave-sdk";
import { SETTINGS } from "./gateway.js";

test("hints leave the caller's tools alone", () => {
  const cave = new Cave(SETTINGS);
  const tools = [{ name: "renew" }];
  const slots = [{ id: "tools", stability: "stable", content: tools }];
  const options = { provider: "anthropic", model: "m", sessionId: "s", slots };
  assert.equal(
    cave.assemble({ ...options, emitCacheHints: "self" }).prefixHash,
    cave.assemble(options).prefixHash,
  );
  assert.deepEqual(tools, [{ name: "renew" }]);
});

test("the least recently used slot is forgotten", () => {
  const cave = new Cave(SETTINGS);
  const assemble = (content, ids) => {
    const slots = ids.map((id) => ({ id: String(id), stability: "stable", content }));
    return cave.assemble({ provider: "openai", model: "m", sessionId: "s", slots });
  };
  assemble("old", [...new Array(10_000).keys()]);
  assemble("old", [0, "one too many"]);
  assert.throws(() => assemble("new", [0]), StabilityError);
  assert.throws(() => assemble("new", [2]), StabilityError);
  assemble("new", [1]);
});
