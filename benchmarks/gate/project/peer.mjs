// The JavaScript half of a tuned hand-written gate: node:test and a fetch mock, one client for all cases.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { client } from "./small_sdk.mjs";

const contract = JSON.parse(readFileSync("fixtures.json", "utf8"));
const sdk = client(contract.config);
const snake = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

for (const { name, call, input, response, expect } of contract.operations) {
  test(name, async () => {
    const requests = [];
    globalThis.fetch = async (url, init) => {
      requests.push({ url: new URL(url), ...init });
      return Response.json(response);
    };
    const result = await sdk[call.replace(/_(.)/g, (_, letter) => letter.toUpperCase())](input);
    assert.equal(requests.length, 1);
    const [{ url, method, headers, body }] = requests;
    assert.deepEqual([method, url.pathname], [expect.wire.method, expect.wire.path]);
    assert.deepEqual(Object.fromEntries(url.searchParams), expect.wire.query ?? {});
    assert.deepEqual(headers, contract[expect.wire.headers]);
    assert.deepEqual(body && JSON.parse(body), expect.wire.body);
    const fields = Object.entries(result).map(([key, value]) => [snake(key), value]);
    assert.deepEqual(Object.fromEntries(fields), expect.result);
  });
}
