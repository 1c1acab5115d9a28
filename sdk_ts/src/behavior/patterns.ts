/** ECMAScript patterns: matching them, and proposing text for them. */

import type { Random } from "./random.js";

export const MAX_LENGTH = 65536;
const FRIENDLY = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const OTHERS = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \t\n\réÉαЖ中あアא٣€😀";
const ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[dD][89abAB]..\\u....|u....|x..|c.|.)`;
const TOKEN = new RegExp(
  String.raw`\[(?:\\.|[^\]\\])*\]|${ESCAPE}|\(\?(?:<?[=!]|<[^>]*>|.)|\{[0-9,]+\}|.`,
  "gsu",
);
const CODE = /\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))/g;
const REPEATS = new Map<string, [number, number]>([
  ["*", [0, Infinity]],
  ["+", [1, Infinity]],
  ["?", [0, 1]],
]);
const LOOKAROUNDS = ["(?=", "(?!", "(?<=", "(?<!"];
const CLASS_TOKEN = new RegExp(`${ESCAPE}|.`, "gsu");
const CLASS_ESCAPE = /^\\[dDsSwWpP]/;
const NEEDLESS_ESCAPE = /^\\[^A-Za-z0-9^$\\.*+?()[\]{}|/]$/su;
const BOUNDS = /^\{[0-9]+(,[0-9]*)?\}$/;

/** One character's pattern, or a group's alternatives, and how often it comes. */
interface Term {
  body: string | Term[][];
  low: number;
  high: number;
}

/**
 * Respells what only the `u` flag forbids: `\@`, a lone brace or bracket, and the dash in `[\w-.]`.
 *
 * An escaped letter that means nothing stays an error, since `\Z` is not meant as `Z`.
 */
export function modernized(pattern: string): string {
  return (pattern.match(TOKEN) ?? []).map(modernToken).join("");
}

function modernToken(token: string): string {
  if (token[0] === "[" && token.length > 1)
    return `[${modernClass(token.slice(1, -1).match(CLASS_TOKEN) ?? [])}]`;
  if (token === "}" || token === "]" || (token[0] === "{" && !BOUNDS.test(token))) {
    return token.replace(/[{}\]]/g, "\\$&");
  }
  return NEEDLESS_ESCAPE.test(token) ? token.slice(1) : token;
}

function modernClass(tokens: string[]): string {
  const respelled = (token: string, at: number) => {
    const around = tokens.slice(Math.max(at - 1, 0), at + 2);
    if (token === "-" && around.some((each) => CLASS_ESCAPE.test(each))) return "\\-";
    return token !== "\\-" && NEEDLESS_ESCAPE.test(token) ? token.slice(1) : token;
  };
  return tokens.map(respelled).join("");
}

export function isPattern(value: unknown): boolean {
  if (typeof value !== "string" || compile(value) === null) return false;
  // Inline flags and repeated group names work in some releases of Node only.
  const groups = (value.match(TOKEN) ?? []).filter((token) => token.startsWith("(?"));
  const names = groups.filter((token) => token !== "(?:" && !LOOKAROUNDS.includes(token));
  return names.every((name) => name.startsWith("(?<")) && new Set(names).size === names.length;
}

export function matches(pattern: string, text: string): boolean {
  return compile(pattern)?.test(text.toWellFormed()) ?? false;
}

/** Text of about `length` that may match. Lookarounds and backreferences are left to chance. */
export function proposeText(pattern: string, length: number, random: Random): string {
  const options = parse([...(pattern.match(TOKEN) ?? [])].reverse());
  const shortest = new Writer(random, 0).write(options);
  return new Writer(random, length - [...shortest].length).write(options);
}

function cached<T>(make: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    if (known.size > 1024) known.clear();
    if (!known.has(key)) known.set(key, make(key));
    return known.get(key) as T;
  };
}

const compile = cached((pattern) => {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return null;
  }
});

/** Takes tokens off the end of the list, up to the `)` that closes the group. */
function parse(tokens: string[]): Term[][] {
  const options: Term[][] = [[]];
  for (let token = tokens.pop(); token !== undefined && token !== ")"; token = tokens.pop()) {
    const terms = options.at(-1) as Term[];
    if (token === "|") {
      options.push([]);
    } else if (REPEATS.has(token) || token[0] === "{") {
      const [term, bounds] = [terms.at(-1) as Term, token.slice(1, -1).split(",")];
      [term.low, term.high] = REPEATS.get(token) ?? [Number(bounds[0]), Number(bounds.at(-1) || Infinity)];
      if (tokens.at(-1) === "?") tokens.pop();
    } else if (token[0] === "(") {
      const group = parse(tokens);
      terms.push({ body: LOOKAROUNDS.includes(token) ? [[]] : group, low: 1, high: 1 });
    } else {
      terms.push({ body: /^(?:[$^]|\\[bBk1-9])/.test(token) ? [[]] : token, low: 1, high: 1 });
    }
  }
  return options;
}

/** The letters and digits that match, and all the known characters that do. */
const characters = cached((atom): [string[], string[]] => {
  const codes = [...atom.matchAll(CODE)].map((groups) => Number.parseInt(groups.slice(1).join(""), 16));
  const named = String.fromCodePoint(
    ...codes.filter((code) => code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)),
  );
  const found = [...new Set(FRIENDLY + OTHERS + atom + named)].filter((char) => matches(`^${atom}$`, char));
  return [found.filter((char) => FRIENDLY.includes(char)), found];
});

class Writer {
  readonly #random: Random;
  readonly #isFriendly: boolean;
  #spare: number;
  #fuel = 2 * MAX_LENGTH;

  constructor(random: Random, spare: number) {
    this.#random = random;
    this.#spare = spare;
    this.#isFriendly = random.below(4) > 0;
  }

  write(options: Term[][]): string {
    return (options[this.#random.below(options.length)] as Term[]).map((term) => this.#repeat(term)).join("");
  }

  #repeat(term: Term): string {
    const pieces: string[] = [];
    while (this.#fuel > 0 && pieces.length < term.low) pieces.push(this.#once(term));
    while (this.#fuel > 0 && pieces.length < term.high && this.#spare > 0) {
      const spare = this.#spare;
      this.#spare = 0;
      const piece = this.#once(term);
      pieces.push(piece);
      this.#spare = spare - Math.max([...piece].length, 1);
    }
    return pieces.join("");
  }

  #once(term: Term): string {
    this.#fuel--;
    if (typeof term.body !== "string") return this.write(term.body);
    const [friendly, found] = characters(term.body);
    const pool = friendly.length > 0 && this.#isFriendly ? friendly : found;
    return pool.length > 0 ? (pool[this.#random.below(pool.length)] as string) : "";
  }
}
