// Tells a stream from a page, and its data from its plumbing.
import { types } from "node:util";
import { ownFields, publicFields } from "./fields.mjs";
import { fold, publicNames } from "./methods.mjs";
import { isObject, lookedUp, mentions, privateData, usedBy } from "./private.mjs";
import { Failure } from "./run.mjs";

const STREAM_ITEMS = 100_000;
const STREAM_NAME = /Stream(?!.*(Page|List|Collection)|s)|Readable/;
/** The folded names under which a stream keeps its exchange, and how far it has got. */
const PLUMBING = new RegExp(
  "^((http|raw)?(request|response|client|body|headers|statuscode)|requestid|url|options|config|timeout" +
    "|(abort)?(controller|signal)|transport|reader|decoder|parser|encoding|chunksize|buffer|index|pos(ition)?" +
    "|(is)?(closed|done|ended|finished|started|consumed|errored|aborted|cancell?ed)|lasteventid|retry" +
    "|current(event|run|.*snapshot)|(received)?messages)$",
);
const ITEM_LISTS = new Set(["data", "items", "results", "values", "objects", "records"]);
/** A member that a function's source loops over. */
const ITERATED = /(?:\bof|yield ?\*)\s*\w+\.[#_]?(\w+)|\.[#_]?(\w+)(?:\[Symbol\.|\.values\()/g;
const PAGING =
  /^((next|prev(ious)?)(page|cursor|offset|link|token|url)\w*|page(number|info|token)?|has(more|next\w*)|total(count|items|pages|results)?)$/;

/** @param {any} value */
export const isIterable = (value) =>
  isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);

/** @param {any} value */
const isCollection = (value) =>
  [Array.isArray, ArrayBuffer.isView, types.isMap, types.isSet, types.isStringObject].some((is) =>
    is(value),
  ) || value instanceof Headers;

/**
 * A stream must be iterated to show its items. A page has a list of them, and iterating may fetch more.
 * @param {any} value
 */
export function isStream(value) {
  if (!isIterable(value) || isCollection(value)) return false;
  const lists = publicFields(value).flatMap(([name, item]) => (Array.isArray(item) ? [name] : []));
  // A page's `next()` may fetch the next page, so only an iterator that gives itself is known by it.
  const iterate = value[Symbol.asyncIterator] ?? value[Symbol.iterator];
  const isIterator = typeof value.next === "function" && /return this\s*[;}]|\[native code]/.test(iterate);
  if (isIterator || STREAM_NAME.test(value.constructor?.name)) return true;
  if (lookedUp(value).length > 0) return false;
  return !isPage(value, iterate, lists) || iteratesPrivately(value, iterate, lists);
}

/**
 * Whether one of these lists is its items, and not a stream's topics or history.
 * @param {object} value
 * @param {Function} iterate
 * @param {string[]} lists
 */
function isPage(value, iterate, lists) {
  if (lists.length === 0) return false;
  const names = publicNames(value).map(fold);
  if (
    lists.some((name) => ITEM_LISTS.has(name)) ||
    names.some((name) => /pag|^cursor$/.test(name) || PAGING.test(name))
  )
    return true;
  return [...String(iterate).matchAll(ITERATED)].some(([, one, other]) =>
    lists.includes(String(one ?? other)),
  );
}

/**
 * Whether its items come from elsewhere than its public lists.
 * @param {object} value
 * @param {Function} iterate
 * @param {string[]} lists
 */
function iteratesPrivately(value, iterate, lists) {
  if (mentions(iterate).some((name) => lists.includes(name.replace(/^[#_]+/, "")))) return false;
  return usedBy(value, iterate).some((item) => isIterable(item) || item instanceof Response);
}

/**
 * The data beside the items, if a total or a cursor shows it to be a page. Events are only a list.
 * @param {object} stream
 */
export function streamFields(stream) {
  if ("pipe" in stream && "readableEnded" in stream) return []; // Node's own streams show all their state.
  const fields = ownFields(stream).filter(([name, item]) => !isPlumbing(name, item));
  if (STREAM_NAME.test(stream.constructor?.name) && !fields.some(([, item]) => Array.isArray(item)))
    return [];
  // With no source to read from, it iterates its own fields, as a point does.
  const isSync = !(Symbol.asyncIterator in stream);
  if (
    isSync &&
    fields.length > 0 &&
    fields.length === publicFields(stream).length &&
    privateData(stream).length === 0
  )
    return fields;
  return fields.some(([name]) => PAGING.test(fold(name))) ? fields : [];
}

/**
 * A stream within a stream is its source, or another view of the same items.
 * @param {string} name
 * @param {unknown} item
 */
const isPlumbing = (name, item) =>
  isStream(item) || PLUMBING.test(fold(name)) || (name === "status" && typeof item === "number");

/** @param {unknown[]} items */
export function checkLength(items) {
  if (items.length === STREAM_ITEMS) {
    throw new Failure(
      "limit",
      `the stream has more than the limit of ${STREAM_ITEMS} items: does it ever end?`,
    );
  }
}
