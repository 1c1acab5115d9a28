// The Python SDK's tests read the same probes, so passing both means that the two agree.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Description } from "../dist/behavior/description.js";
import { parseDocument } from "../dist/behavior/documents.js";
import { MISSING } from "../dist/behavior/values.js";

const PROBES = JSON.parse(
  readFileSync(new URL("../../tests/sdk_python/behavior/awkward.json", import.meta.url)),
);
const AT = "#/components/schemas/S";

function operation(schema, openapi = "3.1.0") {
  const body = { required: true, content: { "application/json": { schema: { $ref: AT } } } };
  const paths = { "/": { post: { operationId: "x", requestBody: body, responses: { 200: body } } } };
  return new Description({ openapi, components: { schemas: { S: schema } }, paths }).operation("x");
}

for (const probe of PROBES.schemas) {
  test(`awkward schema: ${probe.name}`, () => {
    const subject = operation(probe.schema, probe.openapi);
    const violation = (text) => subject.check(200, "application/json", Buffer.from(text)).violation;
    for (const text of probe.valid) assert.equal(violation(text), null);
    for (const [text, place] of Object.entries(probe.invalid)) {
      assert.deepEqual(violation(text), { kind: "schema", location: AT + place });
    }
    for (const text of probe.not_json ?? []) assert.equal(violation(text).kind, "json");
    const bodies = [0, 1, 2].map((seed) => subject.build({}, MISSING, false, seed).body.toString());
    assert.deepEqual(bodies, probe.generated);
  });
}

test("refused schemas", () => {
  for (const { schema, message } of PROBES.refused) {
    assert.throws(() => operation(schema).build({}, MISSING, false, 0), { message });
  }
});

test("documents", () => {
  for (const { text, value } of PROBES.documents) {
    assert.deepEqual(parseDocument(Buffer.from(text), "description", { yaml: true }), value);
  }
});

test("unreadable documents", () => {
  for (const { text, message } of PROBES.unreadable) assert.throws(() => new Description(text), { message });
});
