#!/usr/bin/env node
/** The `cave-behavior` command. */

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import { Command, CommanderError, InvalidArgumentError as UsageError } from "commander";
import { InvalidArgumentError } from "../errors.js";
import { parseDocument } from "./documents.js";
import { BehaviorEngine, type ProbeOptions, type RunOptions } from "./engine.js";
import { DEFAULTS } from "./options.js";
import { checkDestination, writePrivate } from "./private-file.js";
import { ROUNDS } from "./probing.js";
import type { RunReport } from "./report.js";
import { planText, printable, runText } from "./terminal.js";
import { WAIVABLE } from "./verdicts.js";

type Flags<Options> = Options & {
  base: string;
  report?: string;
  resetOperation?: string;
  timeout: number;
  totalTimeout?: number;
};

const EXIT_CODES = { passed: 0, defect: 1, incomplete: 3 };
const EXITS = "Exit 0: passed. 1: a defect. 2: bad input or a missing grant. 3: incomplete.";

function number(text: string): number {
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(text)) throw new UsageError("It is not a number.");
  return Number(text);
}

function each(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function withSeed(command: Command): Command {
  return command.option("--seed <N>", "Decides paths and generated values.", number, DEFAULTS.seed);
}

function withModel(command: Command): Command {
  return command
    .requiredOption("--model <FILE>", "The state model, as JSON.")
    .option("--steps <N>", "The length of a generated path, at most 64.", number, DEFAULTS.steps);
}

function withService(command: Command): Command {
  return withSeed(command)
    .requiredOption("--base <URL>", "Where the service listens.")
    .option("--reset-operation <ID>", "The operation that resets it.")
    .option("--reset-command <CMD>", "A shell command that resets it, and exits 0.")
    .option("--allow-reset", "Let the run reset the service.")
    .option("--allow-write", "Allow methods other than GET, HEAD and OPTIONS.")
    .option("--shrink-write", "Allow repeated write sequences, to explore and shrink.")
    .option("--allow-remote", "Allow hosts other than 127.0.0.1, localhost and [::1].")
    .option("--auth <KIND>", "Send the token as basic or bearer, whatever the description says.")
    .option("--waive <KIND>", `Only note this check: ${WAIVABLE.join(", ")}.`, each)
    .option("--explain", "Show values and exchanges, with credentials masked.")
    .option("--save-repro <FILE>", "Save the witness as a model. It may hold business data.")
    .option("--report <FILE>", "Write the report as JSON.")
    .option("--time <SECONDS>", "Explore for this long.", number)
    .option("--shrink-budget <N>", "Smaller witnesses to try, at most 128.", number, DEFAULTS.shrinkBudget)
    .option("--timeout <MS>", "For each request or reset, in ms.", number, DEFAULTS.timeoutMs)
    .option(
      "--total-timeout <MS>",
      `For the run, in ms. (default: ${DEFAULTS.totalTimeoutMs} more than --time)`,
      number,
    );
}

function program(): Command {
  const main = new Command("cave-behavior")
    .description("Test an HTTP service against a state model and its OpenAPI description, SPEC.")
    .exitOverride();
  main.command("draft [SPEC]", { hidden: true }).allowUnknownOption().allowExcessArguments().action(draft);
  withSeed(withModel(main.command("plan <SPEC>")))
    .description("Check the model and show its first path. Nothing is sent.")
    .action(plan);
  withService(withModel(main.command("run <SPEC>")))
    .summary("Run the model against the service.")
    .description(
      `Run the model against the service. A credential is read from CAVE_BEHAVIOR_TOKEN.\n\n${EXITS}`,
    )
    .option("--paths <N>", `The most paths to explore. (default: ${DEFAULTS.paths} without --time)`, number)
    .action(run);
  withService(main.command("probe <SPEC>"))
    .summary("Send generated single requests. It needs no model.")
    .description(
      `Send generated single requests, and look for a 5xx or a broken contract. It needs no model.\n\n${EXITS}`,
    )
    .option("--paths <N>", `The most requests to each operation. (default: ${ROUNDS} without --time)`, number)
    .option("--only <ID>", "Probe just this operation.", each)
    .option("--skip <ID>", "Leave this operation out.", each)
    .action(probe);
  return main;
}

function draft(): never {
  throw new InvalidArgumentError("draft is in the Python package. Its models run here too.");
}

function plan(spec: string, { model, ...options }: { model: string; seed: number; steps: number }): void {
  console.log(planText(engineOf(spec).plan(load(model), options)));
}

async function run(spec: string, { model, ...flags }: Flags<RunOptions> & { model: string }): Promise<void> {
  if (flags.resetOperation === undefined && flags.resetCommand === undefined) {
    throw new InvalidArgumentError("A run needs --reset-operation or --reset-command.");
  }
  const [engine, data] = [engineOf(spec), load(model)];
  await finish(() => engine.run(flags.base, data, optionsOf(flags)), [spec, model], flags);
}

async function probe(spec: string, flags: Flags<ProbeOptions>): Promise<void> {
  const engine = engineOf(spec);
  await finish(() => engine.probe(flags.base, optionsOf(flags)), [spec], flags);
}

function optionsOf<Options>({
  base,
  report,
  resetOperation,
  timeout,
  totalTimeout,
  ...rest
}: Flags<Options>) {
  return { ...rest, reset: resetOperation, timeoutMs: timeout, totalTimeoutMs: totalTimeout };
}

async function finish(
  test: () => Promise<RunReport>,
  inputs: string[],
  { report, saveRepro }: Flags<RunOptions>,
): Promise<void> {
  checkOutputs(inputs, [report, saveRepro]);
  const destination = report === undefined ? null : checkDestination(report, "The report");
  const result = await test();
  console.log(runText(result));
  if (saveRepro && result.outcome === "defect" && !result.witness_saved) {
    console.error("The witness was not saved: it is too large, or its file cannot be written.");
  }
  if (destination && !writePrivate(destination, `${JSON.stringify(result, null, 2)}\n`)) {
    throw new InvalidArgumentError("The report could not be written.");
  }
  process.exitCode = EXIT_CODES[result.outcome];
}

function engineOf(spec: string): BehaviorEngine {
  return new BehaviorEngine(read(spec, "description"));
}

function load(model: string): unknown {
  return parseDocument(read(model, "model"), "model", { yaml: false });
}

function read(path: string, what: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause =
      getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? "it is too large";
    throw new InvalidArgumentError(
      `The ${what} cannot be read: ${cause.replace(/^./, (first) => first.toUpperCase())}.`,
    );
  }
}

function checkOutputs(inputs: string[], outputs: (string | null | undefined)[]): void {
  const real = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));
  const taken = inputs.map(real);
  for (const path of outputs.flatMap((given) => (given ? real(given) : []))) {
    if (taken.includes(path)) {
      throw new InvalidArgumentError(
        "--report and --save-repro each need a file that is not used otherwise.",
      );
    }
    taken.push(path);
  }
}

/** Left alone, a crash would exit 1, which means a defect. */
function exitCode(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof InvalidArgumentError) {
    console.error(printable([`Error: ${error.message}`]));
    return 2;
  }
  // Its message is left out, because it may quote a reply.
  const { name, message, stack = "" } = error as Error;
  console.error(
    `${stack.slice(`${name}: ${message}`.length)}\nIncomplete: cave-behavior failed with ${name}.`,
  );
  return 3;
}

// An exit, unlike death by the signal, also ends a reset command.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {
    console.error("Incomplete: interrupted.");
    process.exit(3);
  });
}
try {
  await program().parseAsync();
} catch (error) {
  process.exitCode = exitCode(error);
}
