// Tells methods, resources and handles from data, and lists the methods under an object.
import { EventEmitter } from "node:events";
import { Agent } from "node:http";
import { Stream } from "node:stream";
import { publicNames } from "./objects.mjs";
import { Failure } from "./run.mjs";

const OBJECTS = 50_000;
const CONVERSION = /^((to|from|as)_?(dict|json|str|string)|dict|json|valueOf)$/i;
const DATA = [Error, Array, Map, Set, Date, Promise, Stream, Agent];
const BASES = [EventEmitter.prototype, EventTarget.prototype];

/** @param {any} value */
const isClass = (value) =>
  typeof value === "function" && Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;

/**
 * What an object has from Node's own base classes is not the SDK's.
 * @param {any} holder
 * @param {string} name
 */
export function isPublic(holder, name) {
  if (name.startsWith("_") || name === "constructor") return false;
  if (typeof holder === "function" && ["prototype", "caller", "arguments"].includes(name)) return false;
  return ![Object.prototype, Function.prototype, ...BASES].some(
    (base) =>
      Object.hasOwn(base, name) &&
      Object.prototype.isPrototypeOf.call(base, holder) &&
      Object.getOwnPropertyDescriptor(base, name)?.value === holder[name],
  );
}

/** @param {any} holder */
const names = (holder) => publicNames(holder).filter((name) => isPublic(holder, name));

/** @param {any} value */
export function isResource(value) {
  if (Object(value) !== value || value === console || value === globalThis) return false;
  const instance = typeof value === "function" ? (value.prototype ?? {}) : value;
  if (DATA.some((kind) => instance instanceof kind)) return false;
  // Built-in classes are globals, and the mock's Response extends the one of its name.
  const kind = instance.constructor;
  const builtIn = typeof kind === "function" && kind !== Object && Reflect.get(globalThis, kind.name);
  if (builtIn && (builtIn === kind || Object.getPrototypeOf(kind) === builtIn)) return false;
  // A dispatcher is undici's pool of connections.
  return !(ArrayBuffer.isView(value) || (value instanceof EventEmitter && "dispatch" in value));
}

/**
 * What can be iterated is a stream or a page.
 * @param {any} value
 */
export const isHandle = (value) =>
  typeof value === "object" &&
  isResource(value) &&
  !(Symbol.iterator in value || Symbol.asyncIterator in value);

/**
 * @param {any} one
 * @param {any} other
 */
const isCopy = (one, other) =>
  typeof one === "object" &&
  Object.getPrototypeOf(one) === Object.getPrototypeOf(other) &&
  names(one).length > 0 &&
  names(one).sort().join() === names(other).sort().join();

/**
 * The static methods of an object's class. Python shows its own on the instance, so these count as well.
 * @param {any} value
 */
export function statics(value) {
  const kind = typeof value === "object" ? Object.getPrototypeOf(value)?.constructor : undefined;
  if (typeof kind !== "function" || kind === Object || kind === EventEmitter) return [];
  const inherited = (/** @type {string} */ name) => kind[name] === Reflect.get(EventEmitter, name);
  return members(kind).filter(([name, member]) => typeof member === "function" && !inherited(name));
}

/** An object, and the way to it from the client. */
export class Place {
  /**
   * @param {any} value
   * @param {string[]} path
   * @param {Place} [parent]
   */
  constructor(value, path = [], parent = undefined) {
    this.value = value;
    this.path = path;
    this.parent = parent;
  }

  /**
   * A way back to an object above, or to a copy of it, keeps that object's path.
   * @param {any} value
   * @param {string[]} path
   */
  child(value, path) {
    for (let /** @type {Place | undefined} */ above = this; above; above = above.parent) {
      if (above.value === value || isCopy(above.value, value))
        return new Place(value, above.path, above.parent);
    }
    return new Place(value, path, this);
  }

  /**
   * Whether that member is a method. Below the client, one that only converts data is not.
   * @param {string} name
   * @param {unknown} value
   */
  offers(name, value) {
    if (typeof value !== "function" || isClass(value) || value === globalThis.fetch) return false;
    return !(this.path.length > 0 && CONVERSION.test(name));
  }
}

/**
 * @param {any} holder
 * @returns {[string, any][]}
 */
function members(holder) {
  return names(holder).flatMap((name) => {
    try {
      const value = holder[name];
      if (value instanceof Promise) Promise.prototype.then.call(value, undefined, () => {});
      return [/** @type {[string, any]} */ ([name, value])];
    } catch {
      return []; // A getter with nothing to give.
    }
  });
}

/**
 * A path may cross once to a resource that has a shorter one, so that a web of them stays small.
 * @param {Place} root
 */
export function listMethods(root) {
  const methods = [];
  const queue = [{ place: root, crossings: 0 }];
  const nearest = new Map();
  for (const { place, crossings } of queue) {
    if (queue.length > OBJECTS)
      throw new Failure("limit", `the client has more than the limit of ${OBJECTS} resources`);
    for (const [name, value] of statics(place.value))
      if (place.offers(name, value)) methods.push([...place.path, name].join("."));
    for (const [name, value] of members(place.value)) {
      const path = [...place.path, name];
      if (place.offers(name, value)) methods.push(path.join("."));
      const child = isResource(value) ? place.child(value, path) : undefined;
      if (child?.path !== path) continue;
      if (!nearest.has(value)) nearest.set(value, path.length);
      const crossed = crossings + Number(nearest.get(value) < path.length);
      if (crossed <= 1 || nearest.get(value) > nearest.get(place.value))
        queue.push({ place: child, crossings: crossed });
    }
  }
  return methods;
}
