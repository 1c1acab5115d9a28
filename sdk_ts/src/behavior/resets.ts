/** The three ways to reset a service: an operation, a hook and a command. */

import * as check from "../arguments.js";
import { InvalidArgumentError } from "../errors.js";
import type { Credentials } from "./credentials.js";
import type { Deadline } from "./deadline.js";
import type { Description } from "./description.js";
import { Incomplete } from "./errors.js";
import type { Request } from "./operation.js";
import type { Options } from "./options.js";
import type { ResetHook, Service } from "./service.js";
import { MISSING } from "./values.js";
import { checkReset, type FailedCheck } from "./verdicts.js";

/** Gives its waived checks, if it has any. */
export type Resetter = (service: Service) => Promise<FailedCheck[]>;

export function resetter(
  reset: unknown,
  command: unknown,
  description: Description,
  credentials: Credentials,
  options: Options,
  deadline: Deadline,
): Resetter {
  if (!check.isAbsent(command)) {
    if (!check.isAbsent(reset)) throw new InvalidArgumentError("Give a reset or a reset command, not both.");
    if (!check.isNonBlank(command) || command.includes("\0")) {
      throw new InvalidArgumentError("The reset command must be a line for the shell.");
    }
    return (service) => service.runCommand(command).then(() => []);
  }
  if (typeof reset === "function") return (service) => service.call(reset as ResetHook).then(() => []);
  if (typeof reset !== "string") throw check.refusal("reset", "an operation id or a function", reset);
  const operation = description.operation(reset);
  if (!options.waive.includes("contract_status")) operation.checkDeclares(200);
  let request: Request;
  try {
    request = deadline.within(() => operation.build({}, MISSING, false, options.seed));
  } catch (error) {
    return raising(error);
  }
  const signed = credentials.signed(request, credentials.slot(operation, [], []));
  return async (service) => {
    const reply = await service.send(signed);
    return deadline.within(() => checkReset(operation, reply, options.waive));
  };
}

/** Ends a run that was cut short before its first request. Any other error is thrown at once. */
export function raising(error: unknown): Resetter {
  if (!(error instanceof Incomplete)) throw error;
  return () => Promise.reject(error);
}
