// Stand-ins for a client and its handles, which note each method that is called through them.
import { types } from "node:util";
import { isHandle, isPublic, isResource, Place, statics } from "./members.mjs";
import { isPlain } from "./objects.mjs";

/** @type {WeakMap<object, any>} */
const REAL = new WeakMap();

/**
 * The value without stand-ins. A container that holds none stays the same object.
 * @param {any} value
 * @returns {any}
 */
export function real(value, depth = 8) {
  if (REAL.has(value)) return REAL.get(value);
  if (depth === 0 || typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value) && !isPlain(value)) return value;
  const changed = Object.entries(value).flatMap(([key, item]) => {
    const bare = real(item, depth - 1);
    return Object.is(bare, item) ? [] : [[key, bare]];
  });
  if (changed.length === 0) return value;
  return Object.assign(Array.isArray(value) ? [] : {}, value, Object.fromEntries(changed));
}

/**
 * The proxy's target is a blank, because a proxy of a frozen object may not give other members.
 * @param {any} value
 * @param {ProxyHandler<any>} traps
 * @returns {any}
 */
function standIn(value, traps) {
  const proxy = new Proxy(typeof value === "function" ? class {}.bind(null) : {}, {
    has: (_, key) => key in value,
    set: (_, key, item) => Reflect.set(value, key, real(item)),
    deleteProperty: (_, key) => Reflect.deleteProperty(value, key),
    ownKeys: () => Reflect.ownKeys(value),
    getPrototypeOf: () => Object.getPrototypeOf(value),
    construct: (_, args) => Reflect.construct(value, real(args)),
    getOwnPropertyDescriptor(_, key) {
      const found = Reflect.getOwnPropertyDescriptor(value, key);
      return found && { ...found, configurable: true };
    },
    ...traps,
  });
  REAL.set(proxy, value);
  return proxy;
}

/**
 * A member that is not tracked still needs the real `this`, for private fields.
 * @param {any} holder
 * @param {string | symbol} key
 */
function untracked(holder, key) {
  const value = holder[key];
  if (typeof value !== "function" || key === "constructor") return value;
  return new Proxy(value, { apply: (_, self, args) => Reflect.apply(value, real(self, 0), real(args)) });
}

export class Tracker {
  /** @type {Set<string>} */
  calls = new Set();
  /** @type {Place[]} */
  handles = [];
  #callbacks = new WeakMap();

  /**
   * @param {Place} place
   * @param {string[]} [method] Its path, if calling it reaches a method.
   * @returns {any}
   */
  track(place, method) {
    return standIn(place.value, {
      get: (_, key) => this.#member(place, key),
      apply: (_, self, args) => {
        const path = method ?? place.path;
        if (method) this.calls.add(path.join("."));
        const given = args.map((each) => this.#argument(place, path, each));
        return this.#follow(place, path, Reflect.apply(place.value, real(self, 0), given));
      },
    });
  }

  /**
   * @param {Place} place
   * @param {string | symbol} key
   */
  #member(place, key) {
    if (key === "constructor" && statics(place.value).length > 0)
      return this.track(new Place(place.value.constructor, place.path, place));
    if (typeof key !== "string" || !isPublic(place.value, key)) return untracked(place.value, key);
    const value = place.value[key];
    const path = [...place.path, key];
    if (place.offers(key, value)) return this.track(place.child(value, path), path);
    if (isResource(value) && !isData(value)) return this.track(place.child(value, path));
    return typeof value === "function" ? untracked(place.value, key) : value;
  }

  /**
   * What a method gave: tracked if it is a handle, or may give one.
   * @param {Place} place
   * @param {string[]} path
   * @param {any} given
   * @returns {any}
   */
  #follow(place, path, given) {
    const value = real(given, 0);
    if (typeof value?.then === "function") return this.#promised(place, path, value);
    if (!isHandle(value) || isData(value)) return value;
    const handle = place.child(value, path);
    if (handle.path === path) this.handles.push(handle);
    return this.track(handle);
  }

  /**
   * An SDK's promise may have more to it, such as an iterator, and may start work only once it is awaited.
   * @param {Place} place
   * @param {string[]} path
   * @param {any} promise
   */
  #promised(place, path, promise) {
    /** @type {() => any} */
    const followed = () => Promise.resolve(promise).then((value) => this.#follow(place, path, value));
    return standIn(promise, {
      get: (_, key) =>
        key === "then" || key === "catch" || key === "finally"
          ? (/** @type {any[]} */ ...args) => followed()[key](...args)
          : untracked(promise, key),
    });
  }

  /**
   * A method may hand its handle to a callback.
   * @param {Place} place
   * @param {string[]} path
   * @param {any} value
   */
  #argument(place, path, value) {
    if (typeof value !== "function" || REAL.has(value)) return real(value);
    if (!this.#callbacks.has(value)) {
      /** @type {ProxyHandler<any>["apply"]} */
      const apply = (_, self, args) =>
        real(
          Reflect.apply(
            value,
            self,
            args.map((each) => this.#follow(place, path, each)),
          ),
        );
      this.#callbacks.set(value, new Proxy(value, { apply }));
    }
    return this.#callbacks.get(value);
  }
}

/**
 * Plain data stays as it is, since a proxy cannot be cloned.
 * @param {any} value
 * @returns {boolean}
 */
function isData(value, seen = new Set()) {
  if (!isResource(value) || seen.has(value)) return true;
  if (!isPlain(value) || types.isProxy(value)) return false;
  seen.add(value);
  return Object.values(Object.getOwnPropertyDescriptors(value)).every(
    (member) => !member.get && typeof member.value !== "function" && isData(member.value, seen),
  );
}
