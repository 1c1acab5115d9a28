import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { InvalidArgumentError } from "cave-sdk";
import { BehaviorEngine } from "cave-sdk/behavior";

const responses = { default: { content: { "application/json": { schema: { type: "object" } } } } };
const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
const SPEC = {
  openapi: "3.1.0",
  paths: {
    "/reset": { post: { operationId: "reset", responses } },
    "/items": { post: { operationId: "create", responses } },
    "/items/{id}": { get: { operationId: "read", parameters, responses } },
  },
};
const engine = new BehaviorEngine(SPEC);
const CREATE = { id: "create", operationId: "create", capture: { item: "/id" } };
const READ = {
  id: "read",
  operationId: "read",
  parameters: { id: { $from: "item" } },
  assert: [{ id: "same", pointer: "/id", op: "eq", expected: { $from: "item" } }],
};
const MODEL = { format: 1, name: "m", initial: {}, steps: [CREATE, READ] };
const GRANTS = { allowReset: true, allowWrite: true, shrinkWrite: true };
const OK = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n";
const ITEM = "/items/SECRET-id";

const reply =
  (status = 200, body = '{"id":"SECRET-id"}', more = "") =>
  (socket) =>
    socket.write(`${OK.replace("200", status)}content-length: ${body.length}\r\n${more}\r\n${body}`);
const endless = (start, drop, pause) => (socket) => {
  const send = (text) => socket.write(text, (error) => error || setTimeout(send, pause, drop));
  send(start);
};
const hang = () => {};

/** A service that answers with raw bytes. */
async function serving(t, answers = {}, host = "127.0.0.1") {
  process.env.CAVE_BEHAVIOR_TOKEN = "SECRET-token";
  const service = { heads: [], targets: [], connections: 0 };
  const server = createServer((socket) => {
    service.connections++;
    socket.on("error", () => socket.destroy());
    socket.on("data", (head) => {
      const target = `${head}`.split(" ")[1];
      service.heads.push(`${head}`);
      service.targets.push(target);
      (answers[target] ?? reply())(socket);
    });
  });
  await once(server.listen(0, host), "listening");
  t.after(() => server.close());
  service.base = `http://${host}:${server.address().port}`;
  service.run = (options, model = MODEL) =>
    engine.run(service.base, model, { reset: "reset", ...GRANTS, ...options });
  return service;
}

test("a run uses one connection", async (t) => {
  const service = await serving(t);
  service.base += "/v1/";
  assert.equal((await service.run()).outcome, "passed");
  assert.equal(service.connections, 1);
  assert.deepEqual(service.targets, ["/v1/reset", "/v1/items", `/v1${ITEM}`]);
  for (const head of service.heads) assert.match(head, /^authorization: Bearer SECRET-token\r$/m);
});

for (const [name, answer, ending] of [
  ["hangs", hang, "timeout"],
  ["trickles headers", endless(`${OK}x: `, "a", 20), "timeout"],
  ["trickles a body", endless(`${OK}\r\n`, " ", 20), "timeout"],
  ["continues for ever", endless("", "HTTP/1.1 100 X\r\n\r\n", 20), "timeout"],
  ["floods", endless(`${OK}\r\n`, "SECRET".repeat(9999), 0), "response_too_large"],
  ["floods headers", endless(OK, "x: SECRET\r\n".repeat(999), 0), "network_error"],
  ["is not HTTP", (socket) => socket.write("SECRET\r\n\r\n"), "network_error"],
  ["switches protocols", reply(101, "", "connection: upgrade\r\nupgrade: x\r\n"), "network_error"],
  [
    "breaks off",
    (socket) => socket.end(`${OK}content-length: 99\r\n\r\n{"id":"SECRET-id"}`),
    "network_error",
  ],
  ["compresses", reply(200, "{}", "content-encoding: gzip\r\n"), "response_encoded"],
  ["refuses the token", reply(401), "auth_failed"],
  ["limits the rate", reply(429), "rate_limited"],
  ["redirects", reply(302, "", "location: /SECRET-place\r\n"), "read:behavior_status:2XX"],
  ["is not JSON", reply(200, "SECRET"), "read:contract_json:"],
  ["nests deeply", reply(200, "[".repeat(99_999)), "read:contract_json:"],
  ["breaks the schema", reply(200, '["SECRET"]'), "read:contract_schema:"],
  ["is wrong", reply(200, '{"id":"SECRET-other"}'), "read:behavior_assertion:same"],
]) {
  test(`a service that ${name} never passes or leaks`, async (t) => {
    const service = await serving(t, { [ITEM]: answer });
    const report = await service.run({ timeoutMs: ending === "timeout" ? 500 : 20_000 });
    assert.equal(report.outcome, ending.includes(":") ? "defect" : "incomplete");
    assert.equal((report.fingerprint ?? report.stop_reason).slice(0, ending.length), ending);
    assert.equal(report.reset_count > 1, ending.includes(":"));
    assert.doesNotMatch(JSON.stringify(report), /SECRET/);
    assert.ok(!service.targets.includes("/SECRET-place"));
  });
}

test("the total deadline cuts a request short", async (t) => {
  const service = await serving(t, { "/items": hang });
  assert.equal((await service.run({ timeoutMs: 1e9, totalTimeoutMs: 100 })).stop_reason, "total_timeout");
});

const [SLOW_PATTERN, SLOW_TEXT] = [{ pattern: "^(a+)+$" }, `${"a".repeat(99)}!`];

/** Runs with these schemas for the reply to `read`, as `#/S`, and for its parameter. */
function checking(service, S, schema = {}) {
  const responses = { 200: { content: { "application/json": { schema: { $ref: "#/S" } } } } };
  const get = { operationId: "read", parameters: [{ ...parameters[0], schema }], responses };
  const strict = new BehaviorEngine({ ...SPEC, S, paths: { ...SPEC.paths, "/items/{id}": { get } } });
  return (model, options) => strict.run(service.base, model, { reset: "reset", ...GRANTS, ...options });
}

const reading = (id) => ({ ...MODEL, steps: [{ id: "read", operationId: "read", parameters: { id } }] });

for (const [name, schema, body] of [
  ["pattern", SLOW_PATTERN, SLOW_TEXT],
  ["key", { patternProperties: { [SLOW_PATTERN.pattern]: { type: "string" } } }, { [SLOW_TEXT]: 1 }],
]) {
  test(`the total deadline cuts the check of a ${name} short`, async (t) => {
    const answers = { "/items/x": reply(200, JSON.stringify(body)) };
    const run = checking(await serving(t, answers), schema);
    const report = await run(reading("x"), { totalTimeoutMs: 1000 });
    assert.deepEqual([report.outcome, report.stop_reason], ["incomplete", "total_timeout"]);
    answers["/items/x"] = reply(200, '"aa"');
    assert.equal((await run(reading("x"))).outcome, "passed");
  });
}

test("the total deadline covers the check of the model", async (t) => {
  const service = await serving(t);
  const report = await checking(service, {}, SLOW_PATTERN)(reading(SLOW_TEXT), { totalTimeoutMs: 500 });
  assert.deepEqual([report.stop_reason, service.connections], ["total_timeout", 0]);
});

test("an engine that a deadline stopped while it compiled a schema runs again", async (t) => {
  const members = Array.from({ length: 400 }, (_, n) => [`p${n}`, { minLength: n }]);
  const run = checking(await serving(t), {}, { properties: Object.fromEntries(members) });
  for (const totalTimeoutMs of [1, 5, 10, 20, 40]) await run(reading("x"), { totalTimeoutMs });
  assert.equal((await run(reading("x"))).outcome, "passed");
});

test("a recursive choice does not multiply the work", async (t) => {
  const service = await serving(t, { "/items/x": reply(200, `${'{"a":'.repeat(50)}{}${"}".repeat(50)}`) });
  const branch = { properties: { a: { $ref: "#/S" } } };
  assert.equal(
    (await checking(service, { oneOf: [branch, { not: branch }] })(reading("x"))).outcome,
    "passed",
  );
});

test("a check that overflows the stack is incomplete", async (t) => {
  const service = await serving(t, { "/items/x": reply(200, `"${"ab".repeat(500_000)}"`) });
  const report = await checking(service, { pattern: `^((a|b)${"(c)?".repeat(20)})*$` })(reading("x"));
  assert.deepEqual([report.outcome, report.stop_reason], ["incomplete", "check_too_deep"]);
});

test("reset and binding errors are incomplete", async (t) => {
  for (const [path, answer, reason] of [
    ...[reply(202), reply(400), reply(200, "[]")].map((answer) => ["/reset", answer, "reset_failed"]),
    ["/items", reply(200, "{}"), "capture_missing"],
    ["/items", reply(200, '{"id":7}'), "binding_error"],
  ]) {
    const service = await serving(t, { [path]: answer });
    const { outcome, stop_reason } = await service.run();
    assert.deepEqual([outcome, stop_reason, service.targets.at(-1)], ["incomplete", reason, path]);
  }
});

test("a hook must return true in time", async (t) => {
  const service = await serving(t);
  const ending = async (reset) => (await service.run({ reset, timeoutMs: 50 })).stop_reason;
  let signal;
  const stuck = (given) => {
    signal = given;
    return new Promise(hang);
  };
  assert.equal(await ending(() => 1), "reset_failed");
  assert.equal(await ending(() => assert.fail("SECRET")), "reset_failed");
  assert.equal(await ending(stuck), "reset_timeout");
  assert.ok(signal.aborted);
  assert.equal(
    await ending(() => !!Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 80)),
    "reset_timeout",
  );
  assert.equal(service.connections, 0);
  assert.equal((await service.run({ reset: async () => true })).outcome, "passed");
});

test("an interrupted shrink keeps its witness", async (t) => {
  const service = await serving(t, { [ITEM]: reply(500) });
  const resets = [true, true, false];
  const report = await service.run({ reset: () => resets.shift() });
  assert.deepEqual([report.outcome, report.witness], ["defect", ["create", "read"]]);
  assert.deepEqual([report.shrink_reason, report.interruption], ["interrupted", "reset_failed"]);
});

test("a refused run sends nothing", async (t) => {
  const service = await serving(t);
  for (const options of [
    { allowReset: false },
    { allowWrite: false },
    { shrinkBudget: 129 },
    { saveRepro: "." },
  ]) {
    await assert.rejects(service.run(options), InvalidArgumentError);
  }
  assert.equal(service.connections, 0);
});

test("a remote host needs its grant, and TLS for a token", {
  skip: process.platform !== "linux",
}, async (t) => {
  const service = await serving(t, {}, "127.0.0.2");
  await assert.rejects(service.run(), /allow-remote/);
  await assert.rejects(service.run({ allowRemote: true }), /only over https/);
  assert.equal(service.connections, 0);
  delete process.env.CAVE_BEHAVIOR_TOKEN;
  assert.equal((await service.run({ allowRemote: true })).outcome, "passed");
});

test("a saved witness is private and fails the same check", async (t) => {
  const reads = () => service.targets.length - service.targets.lastIndexOf("/items") - 1;
  const service = await serving(t, {
    [ITEM]: (socket) => (reads() === 3 ? reply(200, "{}") : reply())(socket),
  });
  const folder = mkdtempSync(join(tmpdir(), "witness-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const saveRepro = join(folder, "witness.json");
  writeFileSync(saveRepro, "", { mode: 0o644 });
  const transitions = [{ ...CREATE, requires: { made: false }, set: { made: true } }, READ];
  const report = await service.run(
    { saveRepro },
    { format: 1, name: "m", initial: { made: false }, transitions },
  );
  assert.deepEqual(report.witness, ["create", "read", "read", "read"]);
  assert.equal(statSync(saveRepro).mode & 0o777, 0o600);
  assert.deepEqual(readdirSync(folder), ["witness.json"]);
  const saved = readFileSync(saveRepro, "utf8");
  assert.doesNotMatch(saved, /SECRET/);
  assert.equal((await service.run({}, JSON.parse(saved))).fingerprint, "read:behavior_assertion:same");
});

for (const [schema, name, seed] of [
  [{ type: "string" }, "m", undefined],
  [{ type: "number", minimum: 1e20 }, "m (needs seed 7)", 7],
]) {
  test(`a saved witness sends the same generated ${schema.type}`, async (t) => {
    const service = await serving(t);
    const folder = mkdtempSync(join(tmpdir(), "witness-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const [run, saveRepro] = [checking(service, false, schema), join(folder, "witness.json")];
    const found = await run(
      { ...MODEL, steps: [{ id: "read", operationId: "read" }] },
      { seed: 7, saveRepro },
    );
    const sent = service.targets.at(-1);
    const again = await run(JSON.parse(readFileSync(saveRepro, "utf8")), { seed });
    assert.deepEqual(
      [again.model, again.fingerprint, service.targets.at(-1)],
      [name, found.fingerprint, sent],
    );
  });
}
