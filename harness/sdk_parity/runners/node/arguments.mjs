// Turns the protocol's values into JavaScript's.
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { isObject, isPlain } from "./objects.mjs";
import { Failure } from "./run.mjs";

/** @type {Map<string, import("node:fs").ReadStream>} The case's files on disk, each by its own folder. */
const opened = new Map();

/** @param {{ name?: string, content_type?: string, text?: string, base64?: string, stream?: boolean }} file */
function toFile({ name, content_type: type = "", text, base64 = "", stream }) {
  const content = text ?? Buffer.from(base64, "base64");
  if (!stream)
    return name === undefined ? new Blob([content], { type }) : new File([content], name, { type });
  const folder = mkdtempSync(join(tmpdir(), "file-"));
  const path = join(folder, basename(name ?? "") || "file");
  try {
    writeFileSync(path, content);
  } catch (error) {
    throw new Failure("limit", `no file on disk can be named ${JSON.stringify(name)}: ${error}`);
  }
  opened.set(folder, createReadStream(path));
  return opened.get(folder);
}

export function removeFiles() {
  for (const [folder, stream] of opened) {
    stream.destroy();
    rmSync(folder, { recursive: true, force: true });
  }
  opened.clear();
}

/**
 * Copies the plain containers, and shares all else.
 * @param {any} value
 * @returns {unknown}
 */
export function copy(value) {
  if (Array.isArray(value)) return value.map(copy);
  if (!isObject(value) || !isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
}

/** @type {Map<string, (operand: any) => unknown>} */
const NATIVE = new Map();
NATIVE.set("$bytes", (text) => Buffer.from(new Uint8Array(Buffer.from(text, "base64")).buffer));
NATIVE.set("$date", (text) => new Date(text));
NATIVE.set("$bigint", BigInt);
NATIVE.set("$number", Number);
NATIVE.set("$file", toFile);

/**
 * @param {any} value
 * @returns {any}
 */
export function decode(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(decode);
  let members = Object.entries(value);
  const [word, operand] = members.length === 1 ? /** @type {[string, any]} */ (members[0]) : [""];
  const native = NATIVE.get(word);
  if (native) return native(operand);
  if (word === "$object") members = Object.entries(operand);
  return Object.fromEntries(members.map(([key, item]) => [key, decode(item)]));
}
