// What only V8's inspector can tell: an object's `#name` fields, and the file that a function is from.
import { createRequire } from "node:module";

const SLOT = "sdk-parity.inspected";
const IN_SLOT = `globalThis[Symbol.for("${SLOT}")]`;

/** @type {import("node:inspector").Session | undefined} */
let session;
/** @type {Map<string, string>} The address of each script, by its id. */
const scripts = new Map();
/** @type {WeakMap<Function, string>} */
const files = new WeakMap();

/**
 * A session in this thread opens no port, and answers before `post` returns.
 * @param {string} method
 * @returns {any}
 */
function ask(method, parameters = {}) {
  if (session === undefined) {
    const { Session } = createRequire(import.meta.url)("node:inspector");
    session = /** @type {import("node:inspector").Session} */ (new Session());
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params.url));
  }
  let answer;
  session.post(method, parameters, (_, result) => {
    answer = result;
  });
  return answer;
}

/**
 * @template T
 * @param {object} value
 * @param {(properties: any, objectId: string, found: [string, unknown][]) => T} read
 */
function inspect(value, read) {
  const slot = { value, found: [] };
  Reflect.set(globalThis, Symbol.for(SLOT), slot);
  try {
    const { objectId } = ask("Runtime.evaluate", {
      expression: `${IN_SLOT}.value`,
      objectGroup: SLOT,
    }).result;
    return read(ask("Runtime.getProperties", { objectId, ownProperties: true }), objectId, slot.found);
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(SLOT));
    ask("Runtime.releaseObjectGroup", { objectGroup: SLOT });
  }
}

/** @param {object} value */
export const hashFields = (value) =>
  inspect(value, ({ privateProperties = [] }, objectId, found) => {
    const functionDeclaration = `(...field) => { ${IN_SLOT}.found.push(field); }`;
    for (const { name, value: item } of privateProperties) {
      if (item)
        ask("Runtime.callFunctionOn", { objectId, functionDeclaration, arguments: [{ value: name }, item] });
    }
    return found;
  });

/**
 * @param {Function} code
 * @returns {string} A path, a URL, or "" if it is built into the engine.
 */
export function fileOf(code) {
  if (!files.has(code)) {
    /** @type {{ name: string, value: any }[]} */
    const hidden = inspect(code, ({ internalProperties = [] }) => internalProperties);
    const id = hidden.find(({ name }) => name === "[[FunctionLocation]]")?.value.value.scriptId;
    if (id !== undefined && !scripts.has(id)) {
      ask("Debugger.enable"); // It announces every script.
      ask("Debugger.disable");
    }
    files.set(code, scripts.get(id) ?? "");
  }
  return String(files.get(code));
}
