// What an object keeps to itself: its way to the service, or data that only its methods hand out.
import { createRequire } from "node:module";
import { types } from "node:util";
import { publicNames } from "./methods.mjs";

/** @type {unknown[]} The config and the client of the running case. They are no data of its result. */
export const given = [];

const CONVERSION = /^(to[A-Z]\w*|valueOf|clone)$/;
const READS = /\b(return|get|slice|structuredClone|stringify|parse|String|from|json|text)\s*(\?\.)?\(/g;
/** A method that only returns a `#name` field, as TypeScript and esbuild compile that for an older target. */
const COMPILED_GETTER =
  /^[^{]*\{\s*return __(classPrivateField|private)Get\(this,[^()]*\)(\.get\(\w+\)|[^()])*$/;
const SLOT = "sdk-parity.inspected";

/** @type {import("node:inspector").Session | undefined} */
let session;

/**
 * @param {unknown} value
 * @returns {value is Record<PropertyKey, any>}
 */
export const isObject = (value) => typeof value === "object" && value !== null;

/** @param {object} value */
export function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

/**
 * A session in this thread opens no port, and answers before `post` returns.
 * @param {string} method
 * @param {object} parameters
 * @returns {any}
 */
function ask(method, parameters) {
  if (session === undefined) {
    const { Session } = createRequire(import.meta.url)("node:inspector");
    session = /** @type {import("node:inspector").Session} */ (new Session());
    session.connect();
  }
  let answer;
  session.post(method, parameters, (error, result) => {
    answer = error ?? result;
  });
  if (types.isNativeError(answer)) throw answer;
  return answer;
}

/**
 * Only the inspector can see `#name` fields.
 * @param {object} value
 * @returns {[string, unknown][]}
 */
function hashFields(value) {
  /** @type {[string, unknown][]} */
  const found = [];
  const slot = `globalThis[Symbol.for("${SLOT}")]`;
  Reflect.set(globalThis, Symbol.for(SLOT), { value, found });
  try {
    const { objectId } = ask("Runtime.evaluate", { expression: `${slot}.value`, objectGroup: SLOT }).result;
    const { privateProperties = [] } = ask("Runtime.getProperties", { objectId, ownProperties: true });
    for (const { name, value: item } of privateProperties) {
      if (item === undefined) continue;
      ask("Runtime.callFunctionOn", {
        objectId,
        functionDeclaration: `(...field) => { ${slot}.found.push(field); }`,
        arguments: [{ value: name }, item],
      });
    }
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(SLOT));
    ask("Runtime.releaseObjectGroup", { objectGroup: SLOT });
  }
  return found;
}

/**
 * @param {any} value
 * @returns {Map<string, unknown>}
 */
function privateFields(value) {
  const names = Reflect.ownKeys(value).filter((name) => typeof name === "symbol" || name.startsWith("_"));
  const fields = new Map(names.map((name) => [String(name), value[name]]));
  for (let kind = value.constructor; typeof kind === "function"; kind = Object.getPrototypeOf(kind)) {
    if (/\.#/.test(Function.prototype.toString.call(kind))) return new Map([...fields, ...hashFields(value)]);
  }
  return fields;
}

/**
 * Its public methods, found without running a getter.
 * @param {any} value
 * @returns {[string, Function][]}
 */
function methods(value) {
  return publicNames(value).flatMap((name) => {
    let holder = value;
    while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
    const member = holder && Object.getOwnPropertyDescriptor(holder, name)?.value;
    return typeof member === "function" ? [/** @type {[string, Function]} */ ([name, member])] : [];
  });
}

/**
 * Whether it is there to do something, as a client, a connection or a callback is.
 * @param {unknown} value
 */
export function isTool(value) {
  if (!isObject(value)) return typeof value === "function";
  if (given.includes(value)) return true;
  const kinds = [Array.isArray, ArrayBuffer.isView, types.isDate, types.isMap, types.isSet];
  if (kinds.some((is) => is(value)) || value instanceof Blob || value instanceof URL) return false;
  return methods(value).some(([name]) => !CONVERSION.test(name));
}

/** @param {unknown} value */
function isLink(value) {
  if (typeof value === "string" || value instanceof URL) return /^https?:\/\//.test(String(value));
  return isTool(value) && !(value instanceof Response);
}

/** @param {unknown} value */
function isEmpty(value) {
  if (!isObject(value)) return value === null || value === undefined;
  if (types.isMap(value) || types.isSet(value)) return value.size === 0;
  return (Array.isArray(value) || isPlain(value)) && Object.keys(value).length === 0;
}

/** @param {object} value */
export const privateData = (value) =>
  [...privateFields(value).values()].filter((item) => !isLink(item) && !isEmpty(item));

/**
 * The members of `this` that a method names.
 * @param {Function} method
 */
export const mentions = (method) =>
  Array.from(String(method).matchAll(/\bthis\??\.(#?[\w$]+)/g), ([, name]) => String(name));

/**
 * The private values that a method names.
 * @param {object} value
 * @param {Function} method
 */
export function usedBy(value, method) {
  const names = mentions(method).filter((name) => /^[#_]/.test(name));
  const fields = names.length > 0 ? privateFields(value) : new Map();
  return names.filter((name) => fields.has(name)).map((name) => fields.get(name));
}

/**
 * The private values that a method only returns. It is never called to find out: it might send a request.
 * @param {object} value
 * @param {Function} method
 */
function handedOut(value, method) {
  const source = String(method);
  const body = source.slice(source.indexOf(")") + 1).replace(/^\s*=>/, "return ");
  const plain = body.replaceAll(READS, "");
  if (!/\breturn\b/.test(body) || /[\w$\]]\(|[^=!<>]=[^=>]|\+\+|--/.test(plain)) return [];
  const used = usedBy(value, method);
  const calls = /[\w$]\(/.test(body);
  if (used.some((item) => (isObject(item) && given.includes(item)) || (calls && isLink(item)))) return [];
  return used.filter((item) => !isEmpty(item));
}

/**
 * The entries with which `value.get(name)`, or a Proxy's `value[name]`, answers from private data.
 * @param {any} value
 * @returns {[string, unknown][]}
 */
export function lookedUp(value) {
  const entries = (/** @type {unknown} */ held) =>
    /** @type {[string, unknown][]} */ (
      types.isMap(held) ? [...held] : isObject(held) && isPlain(held) ? Object.entries(held) : []
    );
  if (types.isProxy(value)) {
    return privateData(value)
      .flatMap(entries)
      .filter(([name]) => value[name] !== undefined);
  }
  return typeof value.get === "function" ? handedOut(value, value.get).flatMap(entries) : [];
}

/**
 * For an object with no public field: whether it is more than a handle, or than its `text`.
 * @param {object} value
 * @param {string} [text]
 */
export function hidesData(value, text) {
  if (given.includes(value)) return false;
  const own = methods(value).filter(([name]) => !CONVERSION.test(name));
  const handed = own.flatMap(([, method]) => handedOut(value, method));
  if (text !== undefined) return handed.some((item) => isObject(item) || !text.includes(String(item)));
  if (own.some(([, method]) => COMPILED_GETTER.test(String(method)))) return true;
  const held = [...privateFields(value).values()];
  if (handed.length > 0 || held.some(isLink)) return handed.length > 0;
  const isSealed = types.isProxy(value)
    ? own.length === 0
    : types.isWeakMap(value) || value instanceof WeakRef;
  return isSealed || !held.every(isEmpty);
}
