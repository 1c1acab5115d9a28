// Describes an error that a call threw.
import { publicFields } from "./fields.mjs";
import { isPlain } from "./private.mjs";
import { Encoder } from "./results.mjs";

const FIELD_SIZE = 1024 * 1024;
const RUNNER = new URL(".", import.meta.url).href;

/** @param {any} error */
export function describe(error) {
  if (error === null || typeof error !== "object") {
    return { types: [error === null ? "null" : typeof error], message: String(error) };
  }
  const classes = [];
  for (let holder = Object.getPrototypeOf(error); holder; holder = Object.getPrototypeOf(holder)) {
    if (holder !== Object.prototype || classes.length === 0) classes.push(String(holder.constructor?.name));
  }
  // A minifier renames the class but leaves `name`, which is "Error" unless the SDK has set it.
  const name = typeof error.name === "string" && !classes.includes(error.name) ? [error.name] : [];
  const frame = String(error.stack)
    .split("\n")
    .find((line) => /^\s+at /.test(line) && !line.includes(RUNNER) && !line.includes("node:"));
  return {
    types: [...new Set([...name, ...classes, ...(classes.length > 0 ? [] : ["Object"])])],
    message: String(error.message ?? ""),
    fields: { $object: fields(error) },
    own: Reflect.get(globalThis, String(classes[0])) !== error.constructor,
    where: frame?.match(/([^/\\(\s]+:\d+):\d+\)?$/)?.[1] ?? "",
  };
}

/** @param {any} error */
function fields(error) {
  const found = new Map(publicFields(error));
  const status = error.response?.status ?? error.response?.statusCode;
  if (typeof status === "number") found.set("response_status", status);
  // A DOMException's `code` is a legacy number that no SDK chose.
  if (error instanceof DOMException) found.clear();
  const encoded = Object.create(null);
  for (const [name, value] of found) {
    const isInstance = typeof value === "object" && value !== null && !isPlain(value);
    if (
      name === "stack" ||
      value instanceof Error ||
      (isInstance && /^(request|(raw)?response)$/i.test(name))
    )
      continue;
    try {
      const encoder = new Encoder(FIELD_SIZE);
      const field = encoder.encode(value);
      if (encoder.waiting.length === 0) encoded[name] = field;
    } catch {
      // A socket or a client that the error holds is no field to compare.
    }
  }
  return encoded;
}
