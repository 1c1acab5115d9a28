/** Plans and reports as text. */

import { canonical } from "../json.js";
import type { Explanation, Message } from "./explanation.js";
import type { PlanReport, ProbeReport, RunReport } from "./report.js";
import { sortedEntries, type Value } from "./values.js";

type Row = PlanReport["steps"][number] & { status?: number | null; outcome?: string };

const INTERRUPTIONS: Record<string, string> = {
  auth_failed: "the service refused the credentials. Check CAVE_BEHAVIOR_TOKEN",
  binding_error: "a captured value or a state variable does not fit the step that uses it",
  capture_missing: "a reply has nothing at a pointer that the step captures",
  check_too_deep: "a value is too much for the validator",
  network_error: "the connection failed, or the reply was not HTTP",
  rate_limited: "the service answered 429",
  reset_failed: "the reset did not succeed",
  reset_timeout: "the reset outlasted --timeout",
  response_encoded: "a reply was compressed, though none was asked for",
  response_too_large: "a reply was larger than 1 MiB",
  timeout: "a request outlasted --timeout",
  total_timeout: "the run outlasted --total-timeout",
};
const SHRINK_ENDS: Record<string, string> = {
  budget: "Shrinking spent its budget. A larger --shrink-budget may give a shorter witness.",
  interrupted: "Shrinking was interrupted. This is the best witness so far.",
  local_minimum: "Shrinking reached a local minimum. A shorter witness may still exist.",
  not_reproduced: "The failure did not return after a reset: it is flaky, or the reset is partial.",
  repeat_not_allowed: "Confirming and shrinking repeat writes, which needs --shrink-write.",
};
const PROBE_ENDS: Record<string, string> = {
  ...SHRINK_ENDS,
  local_minimum: "Shrinking reached a local minimum: no single input can be left out.",
  not_reproduced: "The failure did not return: it is flaky, or rests on earlier requests.",
};
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const LONGEST_VALUE = 2000;

export function planText(plan: PlanReport): string {
  const head = `Plan: ${count(plan.steps.length, "step")}, seed ${plan.seed} (${plan.stop_reason})`;
  return printable([head, ...rows(plan.steps), ...coverage(plan)]);
}

export function runText(report: RunReport | ProbeReport): string {
  const { outcome, interruption: reason } = report;
  const lines = outcome === "defect" ? defect(report) : [outcome === "passed" ? "Passed." : "Incomplete."];
  if (reason) {
    if (outcome === "incomplete") lines.push(...rows(report.results));
    lines.push(`Stopped by ${reason}: ${INTERRUPTIONS[reason]}.`);
    if (report.interruption_detail) lines.push(report.interruption_detail);
  }
  if (report.explanation) lines.push(...explanation(report.explanation));
  lines.push(
    ...(report.notes ?? []).map(({ kind, step, message }) => `Note (${kind}, waived): ${step}: ${message}`),
  );
  const paths = count(report.paths_run, "skipped" in report ? "request" : "path");
  lines.push(`${paths}, ${count(report.reset_count, "reset")}, seed ${report.seed}.`);
  lines.push(
    ...("skipped" in report
      ? report.skipped.map((each) => `Not tested: ${each.id}. ${each.reason}`)
      : coverage(report)),
  );
  if (report.witness_saved) lines.push("The witness was saved.");
  if (report.single_path_only && outcome === "passed") {
    lines.push("Without --shrink-write, a model that writes runs one path only.");
  }
  return printable(lines);
}

/** A description or a reply may hold characters that a terminal would obey. */
export function printable(lines: string[]): string {
  const escaped = (found: string) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return lines.map((line) => line.replace(UNPRINTABLE, escaped)).join("\n");
}

function defect(report: RunReport | ProbeReport): string[] {
  const state = report.property_failure_confirmed ? "confirmed" : "not confirmed";
  const [witness, ends] =
    "witness_inputs" in report
      ? [`1 request, with ${report.witness_inputs.join(", ") || "no inputs"}`, PROBE_ENDS]
      : [`${count(report.minimized_steps, "step")}, from ${report.original_steps}`, SHRINK_ENDS];
  return [
    `Defect (${state}): ${report.fingerprint}`,
    `Witness: ${witness}`,
    ...rows(report.results),
    report.failed_check?.message as string,
    ends[report.shrink_reason as string] as string,
  ];
}

function explanation({ op, expected, actual, exchanges }: Explanation): string[] {
  const lines: string[] = [];
  if (op !== undefined) {
    const wanted = [op, expected !== undefined && shown(expected)].filter(Boolean).join(" ");
    lines.push(`Expected: ${wanted}`, `Actual:   ${actual === undefined ? "nothing" : shown(actual)}`);
  }
  for (const [index, { step, request, response }] of exchanges.entries()) {
    lines.push(`${numbered(index)} ${step}`, ...message(">", `${request.method} ${request.target}`, request));
    if (response) lines.push(...message("<", `${response.status}`, response));
  }
  return lines;
}

function message(sign: string, start: string, { headers, body }: Message): string[] {
  const lines = [start, ...sortedEntries(headers).map(([name, value]) => `${name}: ${value}`)];
  return [...lines, ...(body === undefined ? [] : [shown(body)])].map((line) => `      ${sign} ${line}`);
}

function shown(value: Value): string {
  const text = [...canonical(value)];
  const start = text.slice(0, LONGEST_VALUE).join("");
  return text.length <= LONGEST_VALUE ? start : `${start}... (--report has the rest)`;
}

function rows(steps: readonly Row[]): string[] {
  const width = Math.max(0, ...steps.map(({ id }) => id.length));
  return steps.map(
    ({ id, method, path, status, outcome = "passed" }, index) =>
      `${numbered(index)} ${id.padEnd(width)}  ${method} ${path}` +
      (status ? ` -> ${status}` : "") +
      (outcome === "passed" ? "" : `  ${outcome.toUpperCase()}`),
  );
}

function numbered(index: number): string {
  return `${index + 1}.`.padStart(5);
}

function coverage({ uncovered_transitions: left }: PlanReport | RunReport): string[] {
  return left.length > 0 ? [`Not covered: ${left.join(", ")}.`] : [];
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
