import assert from "node:assert/strict";
import { test } from "node:test";
import { Cave } from "cave-sdk";
import { SETTINGS, serve } from "./gateway.js";

test("the ambient workflow", () => {
  for (const [variable, workflow] of [
    ["Night_Shift-2", "night_shift-2"],
    ["a".repeat(96), "a".repeat(96)],
    ["a".repeat(97), "unlabeled-workflow"],
    ["", "unlabeled-workflow"],
    ["night shift", "unlabeled-workflow"],
    ["night\n", "unlabeled-workflow"],
    ["٣", "unlabeled-workflow"],
  ]) {
    process.env.CAVE_WORKFLOW = variable;
    assert.equal(new Cave(SETTINGS).trace().workflow, workflow);
    assert.equal(new Cave({ ...SETTINGS, defaultWorkflow: "Given" }).trace().workflow, "Given");
  }
});

test("each trace gets its own ids", () => {
  const cave = new Cave(SETTINGS);
  const [first, second] = [cave.trace(), cave.trace()];
  assert.notEqual(first.traceId, second.traceId);
  assert.notEqual(first.spanId, second.spanId);
});

test("a trace leaves the client untraced", async (t) => {
  const { cave, requests } = await serve(t);
  await cave.trace().raw("/x", {});
  await cave.raw("/x", {});
  assert.deepEqual(
    requests.map(({ headers }) => "x-cave-trace-id" in headers),
    [true, false],
  );
});

test("an overlong URL is refused", async (t) => {
  const { cave } = await serve(t);
  await assert.rejects(cave.trace().expand("a".repeat(8192)), /longer than 8192/);
});
