import assert from "node:assert/strict";
import { test } from "node:test";
import { Machine } from "../dist/behavior/machine.js";
import { planPath } from "../dist/behavior/planning.js";
import { search } from "../dist/behavior/search.js";

const step = (id, fields) => ({
  id,
  path: "/notes/{id}",
  writes: true,
  requires: {},
  set: {},
  captures: [],
  references: ["note"],
  targets: ["note"],
  expects: [],
  checks: false,
  source: {},
  ...fields,
});
const alone = { references: [], targets: [] };
const STEPS = [
  step("ping", { ...alone, path: "/ping", writes: false }),
  step("add", {
    ...alone,
    path: "/notes",
    captures: ["note"],
    requires: { is: "none" },
    set: { is: "open" },
  }),
  step("edit", { requires: { is: "open" } }),
  step("lock", { requires: { is: "open" }, set: { is: "locked" } }),
  step("unlock", { requires: { is: "locked" }, set: { is: "open" } }),
  step("read", { requires: { is: "open" }, writes: false, checks: true }),
  step("drop", { requires: { is: "open" }, set: { is: "none" } }),
];
const NOTES = { name: "notes", initial: { is: "none" }, steps: STEPS, firstPaths: [], explicit: false };
const WRITTEN = { ...NOTES, explicit: true };
const spell = (model, path) => path.map((index) => model.steps[index].id).join(" ");

/** Searches a service that fails as soon as the steps so far match `defect`. */
function find(model, defect, { override = {}, ...settings } = {}) {
  const runs = search(model, {
    seed: 1,
    steps: 32,
    paths: 100,
    shrinkBudget: 32,
    mayRepeat: true,
    ...settings,
  });
  let next = runs.next();
  for (let sent = 1; !next.done; sent++) {
    const path = next.value;
    assert.equal(new Machine(model).runnableLength(path), path.length);
    const executed = path.findIndex((_, at) => defect.test(spell(model, path.slice(0, at + 1)))) + 1;
    const outcome = executed
      ? { kind: "failed", executed, fingerprint: "read:lost" }
      : { kind: "passed", executed: path.length };
    next = runs.next(override[sent] ?? outcome);
  }
  return next.value;
}

test("a plan follows its seed, and written steps that cannot run are refused", () => {
  assert.deepEqual(planPath(NOTES, 32, 7), planPath(NOTES, 32, 7));
  assert.notDeepEqual(planPath(NOTES, 32, 7), planPath(NOTES, 32, 8));
  assert.equal(planPath({ ...NOTES, steps: [STEPS[1]] }, 32, 7).stopReason, "no_enabled_transition");
  assert.throws(() => planPath({ ...WRITTEN, steps: [STEPS[1], STEPS[4]] }, 32, 7), /step unlock cannot run/);
});

test("a healthy service passes with every transition covered", () => {
  const { complete, failure, coveredTransitions } = find(NOTES, /never/);
  assert.deepEqual([complete, failure, coveredTransitions.length], [true, null, STEPS.length]);
});

test("a defect of six particular steps gets a shortest witness on every seed", () => {
  for (let seed = 0; seed < 10; seed++) {
    const finding = find(NOTES, /edit( read| ping)* lock( ping)* unlock( read| ping)* edit( ping)* read$/, {
      seed,
    });
    assert.equal(spell(NOTES, finding.witness), "add edit lock unlock edit read");
    assert.equal(finding.shrinkReason, "local_minimum");
  }
});

test("an undeclared write on the failing step's resource stays", () => {
  const stripped = { ...WRITTEN, steps: STEPS.map((each) => ({ ...each, requires: {}, set: {} })) };
  assert.equal(spell(stripped, find(stripped, /read$/).witness), "add edit lock unlock read");
  assert.equal(spell(WRITTEN, find(WRITTEN, /read$/).witness), "add read");
});

test("how a search ends", () => {
  const passed = { kind: "passed", executed: 2 };
  const broken = { kind: "incomplete", executed: 0, reason: "timeout" };
  for (const [options, expected] of [
    [{ mayRepeat: false }, [false, 6, "repeat_not_allowed", 1]],
    [{ shrinkBudget: 0 }, [true, 6, "budget", 3]],
    [{ override: { 1: broken } }, [false, 0, null, 1]],
    [{ override: { 2: passed } }, [false, 6, "not_reproduced", 2]],
    [{ override: { 3: broken } }, [true, 6, "interrupted", 3]],
    [{ shrinkBudget: 0, override: { 3: passed } }, [false, 6, "not_reproduced", 3]],
  ]) {
    const { confirmed, witness, shrinkReason, resetCount } = find(WRITTEN, /read$/, options);
    assert.deepEqual([confirmed, witness.length, shrinkReason, resetCount], expected);
  }
});
