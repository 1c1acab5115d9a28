/** Files that only their owner can read. No message names the path. */

import { accessSync, constants, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InvalidArgumentError } from "../errors.js";

/** Checked before the run, so that a slip in a name does not cost its result. */
export function checkDestination(path: unknown, what: string): string {
  if (typeof path === "string" && path !== "" && isWritable(resolve(path))) return resolve(path);
  throw new InvalidArgumentError(`${what} must go to a regular file in a folder that can be written.`);
}

/** A file that is there is replaced, not rewritten: it may be readable by others, or be a link. */
export function writePrivate(path: string, text: string): boolean {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(dirname(path), ".cave-"));
    writeFileSync(join(folder, "draft"), text, { flag: "wx", mode: 0o600 });
    renameSync(join(folder, "draft"), path);
    return true;
  } catch {
    return false;
  } finally {
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
  }
}

function isWritable(target: string): boolean {
  try {
    accessSync(dirname(target), constants.W_OK);
    const isFree = statSync(target, { throwIfNoEntry: false })?.isFile() ?? true;
    return isFree && statSync(dirname(target)).isDirectory();
  } catch {
    return false;
  }
}
