/** Puts `CAVE_BEHAVIOR_TOKEN` where an operation wants it. */

import * as check from "../arguments.js";
import { InvalidArgumentError } from "../errors.js";
import { percentEncoded } from "../urls.js";
import type { Operation, Request } from "./operation.js";
import { isSettableHeader } from "./parameters.js";
import { BASIC, BEARER, type Slot } from "./security.js";

export const TOKEN_VARIABLE = "CAVE_BEHAVIOR_TOKEN";
const COOKIE = /^[!-:<-~]+$/;

export class Credentials {
  readonly #token: string;
  readonly #auth: string | null;

  /** An `auth` of `basic` or `bearer` overrules the description. */
  constructor(token = "", auth: string | null = null) {
    this.#token = token;
    this.#auth = auth;
  }

  get token(): string {
    return this.#token;
  }

  /** None if none is wanted, or the step signs in by itself. Refuses a token that cannot go there. */
  slot(operation: Operation, headers: string[], parameters: string[]): Slot | undefined {
    const token = this.#token;
    const slot = token ? this.#choose(operation.slots) : undefined;
    if (!slot || isOverruled(slot, operation.slots, headers, parameters)) return undefined;
    if (slot === BASIC && !token.includes(":")) {
      throw new InvalidArgumentError(
        `"${operation.id}" uses Basic auth, so ${TOKEN_VARIABLE} must be user:password.`,
      );
    }
    if (slot !== BASIC && slot.where !== "query") check.headerValue(token, TOKEN_VARIABLE);
    if (slot.where === "cookie" && !COOKIE.test(`${slot.name}=${token}`)) {
      throw new InvalidArgumentError(
        `${TOKEN_VARIABLE} is sent as a cookie, so it cannot hold a space or a ;.`,
      );
    }
    if (slot.where === "header" && !isSettableHeader(slot.name)) {
      throw new InvalidArgumentError(`"${operation.id}" wants its API key in a header that cannot be set.`);
    }
    return slot;
  }

  signed(request: Request, slot: Slot | undefined): Request {
    if (!slot) return request;
    if (slot.where === "query") {
      const [path, ...query] = request.target.split("?");
      const name = percentEncoded(slot.name);
      const others = query
        .join("?")
        .split("&")
        .filter((pair) => pair && !pair.startsWith(`${name}=`));
      return {
        ...request,
        target: `${path}?${[...others, `${name}=${percentEncoded(this.#token)}`].join("&")}`,
      };
    }
    if (slot.where === "cookie") {
      return { ...request, headers: { ...request.headers, cookie: `${slot.name}=${this.#token}` } };
    }
    const value = { bearer: `Bearer ${this.#token}`, basic: `Basic ${this.#encoded()}`, key: this.#token }[
      slot.kind
    ];
    return { ...request, headers: { ...request.headers, [slot.name]: value } };
  }

  /** Each form in which the token may come back. */
  spellings(): string[] {
    return this.#token ? [this.#token, this.#encoded(), percentEncoded(this.#token)] : [];
  }

  #choose(slots: Slot[]): Slot | undefined {
    if (this.#auth !== null) return this.#auth === "basic" ? BASIC : BEARER;
    if (slots.includes(BASIC) && this.#token.includes(":")) return BASIC;
    if (slots.includes(BEARER)) return BEARER;
    return slots.find((slot) => slot !== BASIC) ?? slots[0];
  }

  #encoded(): string {
    return Buffer.from(this.#token).toString("base64");
  }
}

export function readCredentials(token: string, auth: unknown): Credentials {
  const chosen = check.isAbsent(auth) ? null : check.choice(auth, "auth", ["basic", "bearer"]);
  if (/[^ -~\x80-\u{10ffff}]|\p{Cs}/u.test(token)) {
    throw new InvalidArgumentError(`${TOKEN_VARIABLE} must be one line of text, with no control character.`);
  }
  return new Credentials(check.trim(token), chosen);
}

/** Whether the step says who it is. The token beside that would make it two users at once. */
function isOverruled(slot: Slot, slots: Slot[], headers: string[], parameters: string[]): boolean {
  const given = (each: Slot) => {
    if (each.where === "cookie") return headers.includes("cookie");
    if (each.where === "query") return parameters.includes(each.name);
    const isParameter = each.kind === "key" && parameters.some((name) => name.toLowerCase() === each.name);
    return isParameter || headers.includes(each.name);
  };
  return [BEARER, slot, ...slots.filter(({ where }) => where === "cookie")].some(given);
}
