// Builds a client and makes a case's calls, step by step as the harness spells them.
import { isDeepStrictEqual, types } from "node:util";
import { copy, decode } from "./arguments.mjs";
import { Dumper, isStream, iteratorOf, unreadable } from "./dump.mjs";
import { describe } from "./errors.mjs";
import { isAwaitable, isIterable, isObject, isPlain, publicNames } from "./objects.mjs";
import { Failure } from "./run.mjs";
import { pause } from "./timers.mjs";

/**
 * @typedef {import("./run.mjs").Call} Call
 * @typedef {{ result?: unknown, error?: object, awaited?: boolean }} Outcome
 * @typedef {{ track: (client: unknown) => unknown, real: (value: unknown) => unknown }} Tracking
 */

/**
 * The objects that a new client holds: its transport and its resources. What it gains later may be a result.
 * @param {unknown} value
 * @param {Set<unknown>} held
 */
function collectHeld(value, held, depth = 3) {
  if (!isObject(value) || held.has(value) || isIterable(value) || types.isProxy(value)) return;
  if (types.isDate(value) || value instanceof URL) return;
  if (!isPlain(value)) held.add(value);
  if (depth === 0) return;
  for (const name of Object.keys(value))
    collectHeld(Object.getOwnPropertyDescriptor(value, name)?.value, held, depth - 1);
}

/**
 * A client that is built on a Proxy lists no names, so it is asked too.
 * @param {any} holder
 * @param {string[]} names
 */
const firstName = (holder, names) =>
  names.find((name) =>
    name in Object(holder)
      ? !(name in Object.prototype) || holder[name] !== Reflect.get(Object.prototype, name)
      : holder?.[name] !== undefined,
  );

class Caller {
  /** @type {Map<string | undefined, unknown>} The values that calls start from. The client has no name. */
  kept = new Map();
  /** @type {[unknown, unknown][]} Each call's arguments, and a copy of them. */
  given = [];

  /**
   * @param {import("./adapter.mjs").Adapter} adapter
   * @param {Tracking} tracking
   */
  constructor(adapter, tracking) {
    this.adapter = adapter;
    this.track = tracking.track;
    /** @type {import("./dump.mjs").Scene} */
    this.scene = { client: undefined, held: new Set(), called: new Set(), real: tracking.real };
  }

  /** @param {unknown} config */
  async build(config) {
    const { scene } = this;
    scene.called.add(this.adapter.client);
    const built = this.adapter.client(config);
    scene.client = built instanceof Promise ? await built : built;
    collectHeld(scene.client, scene.held);
    scene.held.add(scene.client).add(config);
    this.kept.set(undefined, this.track(scene.client));
  }

  /**
   * @param {Function} method
   * @param {unknown} self
   * @param {unknown[]} values
   * @param {unknown[]} first Arguments that are not the contract's.
   */
  #apply(method, self, values, first = []) {
    const args = decode(values);
    this.given.push([args, copy(args)]);
    this.scene.called.add(this.scene.real(method));
    return Reflect.apply(method, self, [...first, ...args]);
  }

  /**
   * @param {Call} call
   * @param {number} position
   * @returns {Promise<{ value: any, awaited: boolean }>} The last value, which has not been awaited.
   */
  async #follow({ steps = [], on, handler, args = [], input = {} }, position) {
    /** @type {any} */
    let value = this.kept.get(on);
    const handle = handler === undefined ? undefined : this.adapter.handlers.get(handler);
    if (handle) return { value: this.#apply(handle, undefined, [input, ...args], [value]), awaited: false };
    let [self, awaited] = [undefined, false];
    /** @type {unknown[]} */
    const asked = [];
    const missing = (/** @type {string} */ message) =>
      new Failure("missing", message, {
        call: position,
        members: asked.map((each) => publicNames(this.scene.real(each))),
      });
    for (const { get, index, call } of steps) {
      if (isAwaitable(value) && (get ? firstName(value, get) === undefined : typeof value !== "function"))
        [value, awaited] = [await value, true];
      if (get) {
        asked.push(value);
        const name = firstName(value, get);
        if (name === undefined) throw missing("it has no such public member");
        [self, value] = [value, value[name]];
      } else if (call) {
        if (typeof value !== "function") throw missing(`it holds a ${typeof value}`);
        const keywords = call.keywords === undefined ? [] : [call.keywords];
        [self, value] = [undefined, this.#apply(value, self, [...(call.args ?? []), ...keywords])];
      } else [self, value] = [value, types.isMap(value) ? value.get(decode(index)) : value[decode(index)]];
    }
    return { value, awaited };
  }

  /**
   * @param {Call} call
   * @param {number} position
   * @returns {Promise<Outcome | undefined>}
   */
  async make(call, position) {
    let awaited = false;
    try {
      const last = await this.#follow(call, position);
      let { value } = last;
      awaited = last.awaited || isAwaitable(value);
      // Some SDKs put the iterator on the promise, and not on the page that it resolves to.
      if (call.drain && isIterable(value)) value.catch?.(() => {});
      else if (isAwaitable(value)) value = await value;
      if (call.as !== undefined) return void this.kept.set(call.as, value);
      awaited ||= isStream(value) && !(Symbol.iterator in value);
      return { ...(await this.#read({ value: this.scene.real(value) }, call.drain)), awaited };
    } catch (error) {
      if (error instanceof Failure) throw error;
      return { error: await describe(error, this.scene), awaited };
    }
  }

  /**
   * @param {{ value: unknown }} returned
   * @param {boolean} [drains]
   */
  async #read({ value }, drains) {
    if (drains && !isIterable(value))
      throw new Failure(
        "missing",
        '"drain" needs something to iterate, and the call returned nothing of the kind',
      );
    const dumper = new Dumper(this.scene);
    const iterator = drains ? iteratorOf(value) : undefined;
    let result;
    try {
      result = await (iterator ? dumper.items(iterator, { above: [iterator] }) : dumper.dump(value));
    } catch (error) {
      throw unreadable(error);
    }
    return { result, error: dumper.broken && (await describe(dumper.broken.error, this.scene)) };
  }
}

/** @param {unknown} value */
const same = (value) => value;

/**
 * @param {import("./adapter.mjs").Adapter} adapter
 * @param {import("./run.mjs").Message} message
 * @param {Tracking} tracking Puts stand-ins around the client, and takes them off.
 * @returns {Promise<Record<string, unknown>>}
 */
export async function perform(adapter, { config, calls = [] }, tracking = { track: same, real: same }) {
  const caller = new Caller(adapter, tracking);
  try {
    await caller.build(decode(config));
  } catch (error) {
    if (error instanceof Failure) throw error;
    return { outcomes: [{ error: await describe(error, caller.scene) }], changed: false };
  }
  const outcomes = [];
  for (const [position, call] of calls.entries()) {
    if (call.wait_ms !== undefined) {
      await pause(call.wait_ms);
      continue;
    }
    const outcome = await caller.make(call, position);
    if (outcome) outcomes.push(outcome);
    if (outcome && call.as !== undefined) break;
  }
  return { outcomes, changed: caller.given.some(([args, before]) => !isDeepStrictEqual(args, before)) };
}
