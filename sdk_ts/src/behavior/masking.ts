/** Keeps credentials out of an explanation: by the name that they go under, and then wherever they recur. */

import { canonical } from "../json.js";
import { percentEncoded } from "../urls.js";
import { byCodePoint, isObject, sortedEntries, type Value } from "./values.js";

export const MASK = "***";
/** Shorter text turns up everywhere by chance, so it is masked only under its name. */
const SHORTEST = 4;
const SECRET_NAME = new RegExp(
  "passw|passphrase|secret|credential|cookie|signature|authorization|authentication" +
    "|(api|access|private|auth|session)-?key|(^|-)session(-?id)?$|token$" +
    "|(^|-)(auth|bearer|csrf|jwt|otp|pass|pin|pwd|sid|xsrf)(-|$)",
);
const BASIC = /^basic ((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)$/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(
    name
      .replace(/([a-z])([A-Z])/g, "$1-$2")
      .replace(/[^A-Za-z0-9]+/g, "-")
      .toLowerCase(),
  );
}

/** `names` are more that hold a credential. First `learn` all the data, then `apply`. */
export class Mask {
  readonly #secrets: Set<string>;
  readonly #names: string[];

  constructor(secrets: string[], names: string[]) {
    this.#secrets = new Set(secrets);
    this.#names = names.map((name) => name.toLowerCase());
  }

  covers(name: string): boolean {
    return this.#names.includes(name.toLowerCase()) || isSecretName(name);
  }

  /** With the parts of it that a service may echo: what follows `Bearer`, a Basic password. */
  add(secret: unknown): void {
    if (Array.isArray(secret)) for (const item of secret) this.add(item);
    if (typeof secret !== "string" && typeof secret !== "number") return;
    const text = String(secret).toWellFormed();
    const parts = [text, text.replace(/^[A-Za-z]+ /, "")];
    const basic = BASIC.exec(text);
    if (basic) {
      const pair = Buffer.from(basic[1] as string, "base64").toString();
      parts.push(pair, after(":", pair));
    }
    for (const each of parts.filter((part) => [...part].length >= SHORTEST).flatMap(spellings))
      this.#secrets.add(each);
  }

  learn(value: unknown): void {
    for (const [name, item] of isObject(value) ? Object.entries(value) : [])
      if (this.covers(name)) this.add(item);
    for (const item of isObject(value) || Array.isArray(value) ? Object.values(value) : []) this.learn(item);
  }

  apply(value: Value): Value {
    if (isObject(value)) {
      const masked = (name: string, item: Value) =>
        this.covers(name) && mayBeSecret(item) ? MASK : this.apply(item);
      return Object.fromEntries(
        sortedEntries(value).map(([name, item]) => [this.text(name), masked(name, item)]),
      );
    }
    if (Array.isArray(value)) return value.map((item) => this.apply(item));
    if (typeof value === "number" && this.#secrets.has(String(value))) return MASK;
    return typeof value === "string" ? this.text(value) : value;
  }

  text(text: string): string {
    const ordered = [...this.#secrets].sort(
      (left, right) => [...right].length - [...left].length || byCodePoint(left, right),
    );
    return ordered.reduce((masked, secret) => masked.replaceAll(secret, MASK), text.toWellFormed());
  }
}

/** What follows the first `separator`, or nothing. */
export function after(separator: string, text: string): string {
  return text.split(separator).slice(1).join(separator);
}

function mayBeSecret(value: Value): boolean {
  return value !== null && typeof value !== "boolean";
}

/** As it stands, in a URL or a form, and in JSON text. */
function spellings(text: string): string[] {
  return [text, percentEncoded(text), canonical(text).slice(1, -1)];
}
