/** Judges one reply. A failed check names parts of the model and the description, never a value. */

import { holdsFor, select } from "./assertions.js";
import { bind, type Variables } from "./binding.js";
import type { Headers } from "./captures.js";
import { Incomplete } from "./errors.js";
import { sentence } from "./faults.js";
import { isJson } from "./media-types.js";
import type { Assertion, Step } from "./model.js";
import type { Operation } from "./operation.js";
import { type Checked, MAX_BODY_DEPTH, type Violation } from "./responses.js";
import { MISSING, type Missing, resolvePointer, type Value } from "./values.js";

// These say that the request never reached the behavior under test, unless a step asks for that very status.
const TURNED_AWAY: Partial<Record<number, string>> = {
  401: "auth_failed",
  403: "auth_failed",
  407: "auth_failed",
  429: "rate_limited",
};
const VIOLATIONS = {
  status: "has a status that is not declared at",
  content_type: "has no content type that is declared at",
  json: `is not JSON of at most ${MAX_BODY_DEPTH} levels, and so breaks`,
  schema: "breaks the description at",
};
export const WAIVABLE = Object.keys(VIOLATIONS).map((kind) => `contract_${kind}`);

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly contentType: string | null;
  readonly body: Uint8Array;
}

export interface FailedCheck {
  step: string;
  kind: string;
  location: string;
  message: string;
}

export function fingerprint({ step, kind, location }: FailedCheck): string {
  return `${step}:${kind}:${location}`;
}

/** The data behind a failed check. Only an explanation shows it. */
export interface Evidence {
  readonly expected: Value | Missing;
  readonly actual: Value | Missing;
  readonly pointer?: string;
  readonly op?: string;
}

export interface Verdict {
  readonly value: Value | Missing;
  readonly failed?: FailedCheck;
  readonly evidence?: Evidence;
  /** The checks that failed and are waived. */
  readonly notes: FailedCheck[];
}

/** The first check that fails, and the reply's value. */
export function judge(
  step: Step,
  operation: Operation,
  reply: Reply,
  variables: Variables,
  waived: readonly string[],
): Verdict {
  const notes: FailedCheck[] = [];
  const wrongStatus = checkStatus(step, reply.status);
  if (wrongStatus) {
    const expected = step.source.status ?? (step.statuses[0] as string);
    return { value: MISSING, failed: wrongStatus, evidence: { expected, actual: reply.status }, notes };
  }
  const checked = operation.check(reply.status, reply.contentType, reply.body);
  const { value, violation } = checked;
  // A step that names a status knows better than a description that leaves it out.
  if (violation && !(violation.kind === "status" && step.statuses.includes(`${reply.status}`))) {
    const failed = contractCheck(step.id, violation, checked);
    if (!waived.includes(failed.kind))
      return { value, failed, evidence: contractEvidence(violation, checked, reply), notes };
    notes.push(failed);
  }
  for (const assertion of step.source.assert ?? []) {
    const found = checkAssertion(step, assertion, reply, value, variables);
    if (found) return { value, ...found, notes };
  }
  return { value, notes };
}

/** Its waived checks. 202 only promises a reset. */
export function checkReset(operation: Operation, reply: Reply, waived: readonly string[]): FailedCheck[] {
  if (Math.floor(reply.status / 100) !== 2 || reply.status === 202) {
    throw new Incomplete("reset_failed", `The reset answered ${reply.status}.`);
  }
  const checked = operation.check(reply.status, reply.contentType, reply.body);
  if (!checked.violation) return [];
  const failed = contractCheck("reset", checked.violation, checked);
  if (!waived.includes(failed.kind)) {
    throw new Incomplete("reset_failed", `The reply to the reset ${wording(checked.violation, checked)}.`);
  }
  return [failed];
}

function wording({ kind, location }: Violation, checked: Checked): string {
  return `${VIOLATIONS[kind]} ${location}${sentence(checked.fault)}`;
}

function contractCheck(step: string, violation: Violation, checked: Checked): FailedCheck {
  const message = `The reply ${wording(violation, checked)}.`;
  return { step, kind: `contract_${violation.kind}`, location: violation.location, message };
}

function contractEvidence(
  { kind }: Violation,
  { value, fault, declared = [] }: Checked,
  reply: Reply,
): Evidence {
  if (fault)
    return { expected: fault.rule, actual: resolvePointer(value, fault.pointer), pointer: fault.pointer };
  if (kind === "json") return { expected: "JSON", actual: Buffer.from(reply.body).toString() };
  return { expected: declared, actual: kind === "status" ? reply.status : reply.contentType };
}

function checkAssertion(
  step: Step,
  assertion: Assertion,
  reply: Reply,
  value: Value | Missing,
  variables: Variables,
): { failed: FailedCheck; evidence: Evidence } | null {
  const { id, pointer, op } = assertion;
  const expected = assertion.expected === undefined ? MISSING : bind(assertion.expected, variables);
  const selection = select(value, pointer);
  let message: string;
  // In a body that was not read everything is missing, so `absent` would hold whatever it says.
  if (reply.body.length > 0 && value === MISSING) {
    const cause = isJson(reply.contentType ?? "")
      ? "the reply is not JSON"
      : "the reply's content type is not JSON";
    message = `Assertion ${id} cannot hold: ${cause}.`;
  } else if (holdsFor(op, selection, expected === MISSING ? null : expected)) {
    return null;
  } else {
    message = `Assertion ${id} does not hold: ${op} at ${pointer || "the whole body"}.`;
  }
  const found = selection.values.filter((each) => each !== MISSING);
  const actual = selection.isMany ? found : (selection.values[0] as Value | Missing);
  const failed = { step: step.id, kind: "behavior_assertion", location: id, message };
  return { failed, evidence: { expected, actual, pointer, op } };
}

function checkStatus({ id, statuses }: Step, status: number): FailedCheck | null {
  const reason = TURNED_AWAY[status];
  if (reason && !statuses.includes(`${status}`)) throw new Incomplete(reason);
  if (statuses.includes(`${status}`) || statuses.includes(`${Math.floor(status / 100)}XX`)) return null;
  const message = `The status was ${status}, not ${statuses.join(" or ")}.`;
  return { step: id, kind: "behavior_status", location: statuses.join(), message };
}
