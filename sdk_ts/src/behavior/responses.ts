/** The contract check: a reply's status, content type and body. */

import { NotDataError, parseReply } from "./documents.js";
import type { Place } from "./references.js";
import { type Schema, Schemas } from "./schemas.js";
import { Validator } from "./validation.js";
import { isObject, MISSING, type Missing, type Value } from "./values.js";

// The Python SDK's validator spends several stack frames on each level.
export const MAX_BODY_DEPTH = 64;
const STATUS = /^([1-5]([0-9][0-9]|XX|xx)|default)$/;
const JSON_TYPE = /^(application\/json|[^/]+\/[^/]+\+json)$/;

export interface Violation {
  readonly kind: "status" | "content_type" | "json" | "schema";
  readonly location: string;
}

export interface Checked {
  readonly value: Value | Missing;
  readonly violation: Violation | null;
}

interface Response {
  readonly at: string;
  readonly content: Map<string, Schema>;
}

const NO_VALUE: Checked = { value: MISSING, violation: null };

export function mediaType(text: string): string {
  return (/[^ \t](.*[^ \t])?/s.exec(text.split(";")[0] as string)?.[0] ?? "").toLowerCase();
}

export function isJson(text: string): boolean {
  return JSON_TYPE.test(mediaType(text));
}

function violated(kind: Violation["kind"], location: string): Checked {
  return { value: MISSING, violation: { kind, location } };
}

export class Responses {
  readonly #at: string;
  readonly #validator = new Validator(new Schemas("writeOnly"));
  readonly #byStatus = new Map<string, Response>();

  constructor(place: Place) {
    this.#at = place.at;
    for (const [status, response] of place.entries()) {
      if (STATUS.test(status)) this.#byStatus.set(status.toLowerCase(), this.#read(response.followed()));
      else if (!status.startsWith("x-")) {
        throw response.refusal('must be named by a status, a range such as 2XX, or "default"');
      }
    }
  }

  declares(status: number): boolean {
    return this.#find(status) !== undefined;
  }

  check(status: number, contentType: string | null, body: Uint8Array, isHead: boolean): Checked {
    const response = this.#find(status);
    if (!response) return violated("status", this.#at);
    const isDeclared = response.content.size > 0;
    if (isHead || [204, 205, 304].includes(status) || !(body.length > 0 || isDeclared)) return NO_VALUE;
    const media = mediaType(contentType ?? "");
    const keys = media ? [media, `${media.split("/")[0]}/*`, "*/*"] : [];
    const content = isDeclared ? response.content : new Map<string, Schema>([["*/*", { at: response.at }]]);
    const schema = keys.map((key) => content.get(key)).find(Boolean);
    if (!schema) return isDeclared ? violated("content_type", `${response.at}/content`) : NO_VALUE;
    let value: Value;
    try {
      value = isJson(media) ? parseReply(body, MAX_BODY_DEPTH) : Buffer.from(body).toString();
    } catch (error) {
      if (error instanceof NotDataError) return violated("json", schema.at);
      throw error;
    }
    const location = this.#validator.locate(schema, value);
    if (location !== null) return violated("schema", location);
    return isJson(media) ? { value, violation: null } : NO_VALUE;
  }

  #find(status: number): Response | undefined {
    const keys = [String(status), `${Math.floor(status / 100)}xx`, "default"];
    return keys.map((key) => this.#byStatus.get(key)).find(Boolean);
  }

  /** A body that is not JSON is checked as one string, so XML with a structure cannot be. */
  #read(response: Place): Response {
    const content = new Map<string, Schema>();
    const declared = response.child("content").entries();
    for (const [name, media] of declared) {
      const schema = media.child("schema");
      if (schema.value === MISSING) content.set(mediaType(name), { at: media.at });
      else if (isJson(name) || name.includes("*") || isText(schema.followed().value)) {
        content.set(mediaType(name), this.#validator.schemas.read(schema));
      }
    }
    if (declared[0] && content.size === 0) {
      throw declared[0][1].refusal("is not supported: only JSON and plain strings can be checked");
    }
    return { at: response.at, content };
  }
}

function isText(schema: unknown): boolean {
  return isObject(schema) && (Object.keys(schema).length === 0 || schema.type === "string");
}
