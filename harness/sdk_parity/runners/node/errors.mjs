// Describes an error that a call threw, and who raised it.
import { dumpFields } from "./dump.mjs";
import { fileOf } from "./inspector.mjs";
import { isObject, isPlain, prototypes } from "./objects.mjs";
import { isPlatformFile, packageOf } from "./packages.mjs";

/** The classes of the errors that the engine raises when code breaks down. */
const BREAKDOWNS = [TypeError, ReferenceError, RangeError];
/** @type {WeakSet<object>} The errors of those classes that some code constructed. */
const constructed = new WeakSet();

export function install() {
  for (const kind of BREAKDOWNS) {
    /** @type {(_: unknown, args: any[], made: Function) => Error} */
    const construct = (_, args, made) => {
      const error = Reflect.construct(kind, args, made === watched ? kind : made);
      if (made === watched) Error.captureStackTrace(error, construct);
      constructed.add(error);
      return error;
    };
    /** @type {(_: unknown, self: unknown, args: any[]) => Error} */
    const apply = (_, _self, args) => {
      const error = construct(kind, args, watched);
      Error.captureStackTrace(error, apply);
      return error;
    };
    /** @type {Function} */
    const watched = new Proxy(/** @type {any} */ (kind), { construct, apply });
    kind.prototype.constructor = watched;
    Reflect.set(globalThis, kind.name, watched);
  }
}

/**
 * Its stack, innermost first. A function of the engine has no file.
 * @param {{ stack?: unknown }} error
 */
function frames(error) {
  const lines = String(error.stack).match(/^ +at .*/gm) ?? [];
  return lines.map((text) => {
    const [, file = "", line] = /^ +at (?:async )?(?:.*? \()?(.*?):(\d+):\d+\)?$/.exec(text) ?? [];
    return { text, file, line };
  });
}

/**
 * The packages of the client's classes, or of a plain client's functions, and of the code that was called.
 * @param {import("./dump.mjs").Scene} scene
 */
function sdkPackages({ client, called }) {
  const held =
    isObject(client) && isPlain(client) ? Object.values(Object.getOwnPropertyDescriptors(client)) : [];
  const code = [
    client,
    ...called,
    ...prototypes(client).map((each) => each.constructor),
    ...held.map(({ value }) => value),
  ];
  const packages = code.filter((each) => typeof each === "function").map((each) => packageOf(fileOf(each)));
  return new Set(packages.filter((name) => name !== undefined));
}

/**
 * For an error that is not of one of the SDK's classes.
 * @param {Record<string, any>} error
 * @param {(file: string) => boolean} isSdk
 */
function origin(error, isSdk) {
  const [top] = frames(error);
  if (top === undefined) return isPlain(error) || error.constructor === Error ? "sdk" : "library";
  const isEngines =
    BREAKDOWNS.some((kind) => Object.getPrototypeOf(error) === kind.prototype) && !constructed.has(error);
  if (isEngines && !top.file.startsWith("node:") && !/^ +at JSON\./.test(top.text) && !("code" in error))
    return "language";
  const isBuiltIn = isPlain(error) || isPlatformFile(fileOf(error.constructor));
  return isBuiltIn && isSdk(top.file) ? "sdk" : "library";
}

/**
 * @param {unknown} error
 * @param {import("./dump.mjs").Scene} scene
 */
export async function describe(error, scene) {
  if (!isObject(error)) {
    return { types: [error === null ? "null" : typeof error], own: 0, origin: "sdk", message: String(error) };
  }
  const packages = sdkPackages(scene);
  const isSdk = (/** @type {string} */ file) => packages.has(/** @type {string} */ (packageOf(file)));
  const classes = prototypes(error)
    .map((each) => each.constructor)
    .filter((kind) => typeof kind === "function");
  const names = classes.map((kind) => String(kind.name));
  const own = names.slice(0, classes.findLastIndex((kind) => isSdk(fileOf(kind))) + 1);
  const raiser = own.length > 0 ? "sdk" : origin(error, isSdk);
  // A minifier renames the class but leaves `name`, which is "Error" unless the SDK has set it.
  const label = typeof error.name === "string" && !names.includes(error.name) ? [error.name] : [];
  const types = [...new Set([...label, ...names])].filter(Boolean);
  const place = frames(error).find(({ file }) => !isPlatformFile(file));
  return {
    types: types.length > 0 ? types : ["Object"],
    own: own.length > 0 ? new Set([...label, ...own].filter(Boolean)).size : 0,
    origin: raiser,
    message: String(error.message ?? ""),
    fields: await dumpFields(error, scene),
    where: place ? `${place.file.replace(/^.*[/\\]|\?.*$/g, "")}:${place.line}` : "",
  };
}
