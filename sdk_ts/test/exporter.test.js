import assert from "node:assert/strict";
import { test } from "node:test";
import { Cave, HTTPError } from "cave-sdk";
import { answer, SETTINGS, serve } from "./gateway.js";

const spans = (request) => request.body.resourceSpans[0].scopeSpans[0].spans;

for (const kept of [
  ["a", "b", "during"],
  ["b", "during"],
]) {
  test(`failed spans go before newer ones, with room for ${kept.length}`, async (t) => {
    const gateway = await serve(t, answer("", 503));
    const exporter = gateway.cave.exporter({ maxSpans: kept.length });
    exporter.recordSpan("a");
    exporter.recordSpan("b");
    const failing = exporter.export();
    exporter.recordSpan("during");
    await assert.rejects(failing, HTTPError);

    gateway.script = answer("{}");
    await exporter.export();
    assert.deepEqual(
      spans(gateway.requests[1]).map((span) => span.name),
      kept,
    );
    assert.deepEqual([exporter.pending, exporter.dropped], [0, 3 - kept.length]);
  });
}

test("a cancelled export keeps its spans", async (t) => {
  const controller = new AbortController();
  const exporter = (await serve(t, () => controller.abort())).cave.exporter();
  exporter.recordSpan("a");
  await assert.rejects(exporter.export({ signal: controller.signal }), { name: "AbortError" });
  assert.equal(exporter.pending, 1);
});

test("the buffer is bounded by default", () => {
  const exporter = new Cave(SETTINGS).exporter();
  for (let count = 0; count < 10_001; count++) exporter.recordSpan("a");
  assert.deepEqual([exporter.pending, exporter.dropped], [10_000, 1]);
});

test("a span is fixed when it is recorded", async (t) => {
  const { cave, requests } = await serve(t);
  const exporter = cave.exporter();
  const attributes = { stage: "before" };
  exporter.recordSpan("a", { attributes });
  attributes.stage = "after";
  await exporter.export();
  assert.deepEqual(spans(requests[0])[0].attributes[0].value, { stringValue: "before" });
});
