// The named fields that a caller can read on an object.
import { fold } from "./methods.mjs";
import { given, isObject, isPlain, isTool, lookedUp, privateData } from "./private.mjs";

/** Fields of MongoDB, CouchDB, HAL, GraphQL and the like, which only look private. */
const WIRE_NAMES = ["_id", "_rev", "_etag", "_links", "_embedded", "_meta", "__typename"];
const BESIDE_ID = ["_index", "_key", "_score", "_source", "_type", "_version", "__v"];

/** @typedef {[string, unknown][]} Fields */

/** @param {any} prototype */
function isBuiltIn(prototype) {
  const kind = Object.hasOwn(prototype, "constructor") ? prototype.constructor : undefined;
  // The constructor of a generator is an object, and the language's other iterators have none.
  return typeof kind !== "function" || Reflect.get(globalThis, kind.name) === kind;
}

/**
 * The public fields of a class instance, getters included.
 * @param {any} value
 * @param {boolean} [own] Without those of the language's own classes.
 * @returns {Fields}
 */
export function publicFields(value, own = false) {
  const names = new Set(Object.keys(value));
  const builtIn = [Object.prototype, Error.prototype, null];
  for (let holder = value; !builtIn.includes(holder); holder = Object.getPrototypeOf(holder)) {
    if (own && holder !== value && isBuiltIn(holder)) continue;
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (get || (holder !== value && name !== "constructor")) names.add(name);
    }
  }
  return [...names].flatMap((name) => {
    try {
      const item = name.startsWith("_") ? Function : value[name];
      return typeof item === "function" ? [] : [/** @type {[string, unknown]} */ ([name, item])];
    } catch {
      return []; // A getter with nothing to give.
    }
  });
}

/**
 * The data that an SDK has added to an array, a Map, a boxed value or a stream.
 * @param {any} value
 * @returns {Fields}
 */
export function ownFields(value) {
  const isIndexed = Array.isArray(value) || value instanceof String;
  return publicFields(value, true).filter(
    ([name, item]) => !(isIndexed && /^\d+$/.test(name)) && !isMachinery(item),
  );
}

/** @param {unknown} value */
function isMachinery(value) {
  if (!isObject(value) || !isTool(value)) return false;
  if (given.includes(value)) return true;
  if (value instanceof Promise || Symbol.iterator in value || Symbol.asyncIterator in value) return false;
  const isForeign = !isPlain(value) && isBuiltIn(Object.getPrototypeOf(value));
  return isForeign || publicFields(value, true).length === 0;
}

/**
 * Those of `more` that are not among the fields, in another spelling or under another name.
 * @param {Fields} more
 * @param {Fields} fields
 */
function beyond(more, fields) {
  const names = new Set(fields.map(([name]) => fold(name)));
  const others = new Set(more.map(([name]) => fold(String(name))));
  const renamed = fields.filter(([name]) => !others.has(fold(name))).map(([, item]) => item);
  return more.filter(([name, item]) => {
    if (names.has(fold(String(name)))) return false;
    const place = renamed.indexOf(item);
    if (place >= 0) renamed.splice(place, 1);
    return place < 0;
  });
}

/**
 * One that has a public namesake, as `_id` beside `id`, is only where that is kept.
 * @param {any} value
 * @param {Fields} fields
 * @returns {Fields}
 */
function wireFields(value, fields) {
  const shown = new Set(fields.map(([name]) => name));
  const names = Object.hasOwn(value, "_id") && !shown.has("id") ? [...WIRE_NAMES, ...BESIDE_ID] : WIRE_NAMES;
  return names
    .filter((name) => Object.hasOwn(value, name) && !shown.has(name) && !shown.has(name.replace(/^_+/, "")))
    .filter((name) => !isTool(value[name]))
    .map((name) => [name, value[name]]);
}

/**
 * A page may keep the exchange that fetched it, to ask for the next. Its data is the parsed body and its
 * other fields, without the request's `options` and the spent `response`.
 * @param {any} value
 * @returns {Fields}
 */
function dataFields(value) {
  const fields = publicFields(value);
  const { body, options: _, response, ...own } = Object.fromEntries(fields);
  const isPage = Symbol.asyncIterator in value && response instanceof Response && response.bodyUsed;
  const isParsed = isObject(body) && isPlain(body);
  return isPage && isParsed ? Object.entries({ ...body, ...own }) : fields;
}

/**
 * @param {any} value
 * @returns {Fields}
 */
export function fieldsOf(value) {
  const fields = dataFields(value);
  const entries = lookedUp(value);
  const shown = new Set(entries.length > 0 ? fields.map(([name]) => fold(name)) : []);
  for (const entry of entries) if (!shown.has(fold(String(entry[0])))) fields.push(entry);
  if (fields.length === 0) return fields;
  // `toJSON` could leave a field out, so it only adds what is private.
  const exported = typeof value.toJSON === "function" && privateData(value).length > 0 && value.toJSON();
  if (isObject(exported) && isPlain(exported)) {
    const defined = Object.entries(exported).filter(([, item]) => item !== undefined);
    fields.push(...beyond(defined, fields));
  }
  return [...fields, ...wireFields(value, fields)];
}
