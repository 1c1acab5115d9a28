/** The contract check: a reply's status, content type and body. */

import { NotDataError, parseReply } from "./documents.js";
import { type Fault, findFault } from "./faults.js";
import { asSent, decoded, hasVariant, isJson, mediaType, variant } from "./media-types.js";
import type { Place } from "./references.js";
import { conjuncts, type Schema, Schemas } from "./schemas.js";
import { responseContent } from "./swagger.js";
import { Validator } from "./validation.js";
import { MISSING, type Missing, same, type Value } from "./values.js";

// The Python SDK's validator spends several stack frames on each level.
export const MAX_BODY_DEPTH = 64;
const STATUS = /^([1-5]([0-9][0-9]|XX|xx)|default)$/;

export interface Violation {
  readonly kind: "status" | "content_type" | "json" | "schema";
  readonly location: string;
}

export interface Checked {
  /** The body if it is JSON, even one that breaks the contract: that check may be waived. */
  readonly value: Value | Missing;
  readonly violation: Violation | null;
  readonly fault?: Fault;
  /** The statuses or content types that would have fitted. */
  readonly declared?: string[];
}

interface Response {
  readonly at: string;
  readonly contentAt: string;
  /** By media type, parameters and all. */
  readonly content: Map<string, Schema>;
}

export class Responses {
  readonly #operation: Place;
  readonly #at: string;
  readonly #validator = new Validator(new Schemas("writeOnly"));
  readonly #byStatus = new Map<string, Response>();

  constructor(operation: Place) {
    this.#operation = operation;
    this.#at = operation.child("responses").at;
    for (const [status, response] of operation.child("responses").entries()) {
      if (STATUS.test(status)) this.#byStatus.set(status.toLowerCase(), this.#read(response.followed()));
      else if (!status.startsWith("x-")) {
        throw response.refusal('must be named by a status, a range such as 2XX, or "default"');
      }
    }
  }

  declares(status: number): boolean {
    return this.#find(status) !== undefined;
  }

  /** The `Accept` header, if a success is declared only in types that need their parameters. */
  accept(): string | null {
    const names = this.#successes().flatMap(({ content }) => [...content.keys()].filter(isJson));
    if (names.length === 0 || names.some((name) => variant(name).size === 0)) return null;
    return [...new Set(names.map(asSent)), "*/*;q=0.5"].join(", ");
  }

  check(status: number, contentType: string | null, body: Uint8Array, isHead: boolean): Checked {
    const type = contentType ?? "";
    const hasBody = !(isHead || [204, 205, 304].includes(status));
    const value = hasBody ? readJson(body, type) : MISSING;
    const response = this.#find(status);
    if (!response) {
      return {
        value,
        violation: { kind: "status", location: this.#at },
        declared: [...this.#byStatus.keys()],
      };
    }
    const isDeclared = response.content.size > 0;
    if (!hasBody || !(body.length > 0 || isDeclared)) return { value: MISSING, violation: null };
    const schemas = fitting(isDeclared ? response.content : new Map([["*/*", { at: response.at }]]), type);
    if (!schemas[0]) {
      const violation = isDeclared ? ({ kind: "content_type", location: response.contentAt } as const) : null;
      return { value, violation, declared: [...response.content.keys()] };
    }
    if (!isJson(type))
      return this.#validated(schemas, decoded(body, type) || Buffer.from(body).toString(), MISSING);
    if (value === MISSING) return { value, violation: { kind: "json", location: schemas[0].at } };
    return this.#validated(schemas, value, value);
  }

  #validated(schemas: Schema[], subject: Value, value: Value | Missing): Checked {
    const faults = schemas.map((schema) => findFault(this.#validator, schema, subject));
    const [fault] = faults;
    if (!fault || faults.includes(undefined)) return { value, violation: null };
    return { value, violation: { kind: "schema", location: fault.location }, fault };
  }

  #successes(): Response[] {
    const named = (start: string) => [...this.#byStatus].filter(([key]) => key.startsWith(start));
    return (named("2").length > 0 ? named("2") : named("default")).map(([, response]) => response);
  }

  #find(status: number): Response | undefined {
    const keys = [String(status), `${Math.floor(status / 100)}xx`, "default"];
    return keys.map((key) => this.#byStatus.get(key)).find(Boolean);
  }

  /** A body that is not JSON is checked as one string, so XML with a structure cannot be. */
  #read(response: Place): Response {
    const isSwagger = response.version === "2.0";
    const contentAt = isSwagger ? response.at : response.child("content").at;
    const declared = isSwagger
      ? responseContent(this.#operation, response)
      : response.child("content").entries();
    const content = new Map<string, Schema>();
    for (const [name, media] of declared) {
      const schema = media.child("schema");
      if (schema.value === MISSING) content.set(name, { at: media.at });
      else if (isJson(name) || name.includes("*") || isText(schema)) {
        content.set(name, this.#validator.schemas.read(schema));
      }
    }
    if (declared[0] && content.size === 0) {
      throw declared[0][1].refusal("is not supported: only JSON and plain strings can be checked");
    }
    return { at: response.at, contentAt, content };
  }
}

/** `MISSING` unless the body is JSON and says so. */
export function readJson(body: Uint8Array, contentType: string | null): Value | Missing {
  const text = isJson(contentType ?? "") ? decoded(body, contentType ?? "") : null;
  try {
    return text === null ? MISSING : parseReply(text, MAX_BODY_DEPTH);
  } catch (error) {
    if (error instanceof NotDataError) return MISSING;
    throw error;
  }
}

/** The schema of the declared type that shares most with this one, or all that it leaves open. */
function fitting(content: Map<string, Schema>, contentType: string): Schema[] {
  const media = mediaType(contentType);
  for (const key of media ? [media, `${media.split("/")[0]}/*`, "*/*"] : []) {
    const named = [...content].filter(([name]) => mediaType(name) === key);
    const exact = named.filter(([name]) => hasVariant(contentType, name));
    const chosen = exact.sort(([left], [right]) => variant(left).size - variant(right).size).slice(-1);
    if (named.length > 0) return (chosen.length > 0 ? chosen : named).map(([, schema]) => schema);
  }
  return [];
}

function isText(schema: Place): boolean {
  return (
    same(schema.followed().value, {}) || conjuncts(schema).some((each) => each.mapping().type === "string")
  );
}
