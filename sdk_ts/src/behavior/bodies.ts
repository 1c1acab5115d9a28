/** Request bodies: JSON and forms, and their spelling on the wire. */

import { canonical, sha256 } from "../json.js";
import { ModelError } from "./errors.js";
import { asSent, FORM, hasVariant, isJson, MULTIPART, mediaType } from "./media-types.js";
import { type Parameter, pairs, undeclaredQuery } from "./parameters.js";
import type { Place } from "./references.js";
import { conjuncts, type Schema, type Schemas } from "./schemas.js";
import { bodyTypes, formTypes, parameterSchema, parameterStyle } from "./swagger.js";
import { byCodePoint, isObject, MISSING, sortedEntries, type Value, type ValueObject } from "./values.js";

type Content = [name: string, media: Place][];

/** A type in which a body can be sent. */
export interface Offer {
  readonly contentType: string;
  readonly schema: Schema;
  readonly place: Place;
  /** The fields of a form that have a style of their own. */
  readonly styles?: Map<string, Parameter>;
  readonly files?: string[];
}

/** `parameters` are those of Swagger's that are `in` the body or a form. */
export class Body {
  readonly place: Place;
  readonly required: boolean;
  readonly #schemas: Schemas;
  readonly #fields: Place[];
  readonly #content: Content;
  readonly #offers = new Map<string, Offer>();

  constructor(operation: Place, parameters: Place[], schemas: Schemas) {
    this.#schemas = schemas;
    const whole = parameters.findLast((place) => place.mapping().in === "body");
    this.#fields = whole ? [] : parameters;
    this.place = whole ?? parameters.at(-1) ?? operation.child("requestBody").followed();
    this.required = [this.place, ...this.#fields].some((place) => place.mapping().required === true);
    if (parameters.length > 0) {
      const names = whole ? bodyTypes(operation) : formTypes(operation, parameters);
      this.#content = sendable(names.map((name) => [name, this.place]));
    } else {
      this.#content = sendable(this.place.child("content").entries());
    }
  }

  /** The one that a step's `Content-Type` names, else the first. Only that one is read. */
  offer(contentType?: unknown): Offer | undefined {
    const type = typeof contentType === "string" ? contentType : "";
    const named = this.#content.filter(([name]) => mediaType(name) === mediaType(type));
    const exact = named.find(([name]) => hasVariant(name, type) && hasVariant(type, name));
    const chosen = exact ?? named[0] ?? this.#content[0];
    if (!chosen) return undefined;
    const [name, media] = chosen;
    if (!this.#offers.has(name)) {
      this.#offers.set(
        name,
        this.#fields.length > 0 ? this.#form(name, this.#fields) : this.#offer(name, media),
      );
    }
    return this.#offers.get(name);
  }

  #offer(name: string, media: Place): Offer {
    const place = media.child("schema");
    const schema = place.value === MISSING ? { at: place.at } : this.#schemas.read(place);
    if (!isForm(name)) return { contentType: asSent(name), schema, place };
    const styled = media
      .child("encoding")
      .entries()
      .filter(([, encoding]) =>
        ["style", "explode", "allowReserved"].some((key) => key in encoding.mapping()),
      );
    const styles = new Map(styled.map(([key, encoding]) => [key, styleOf(key, encoding)]));
    const members = conjuncts(place).flatMap((part) => part.child("properties").entries());
    const files = members.filter(([, member]) => isFile(member)).map(([key]) => key);
    return { contentType: asSent(name), schema, place, styles, files };
  }

  #form(name: string, parameters: Place[]): Offer {
    const byName = new Map(parameters.map((place) => [String(place.mapping().name), place]));
    const fields = [...byName].sort(([left], [right]) => byCodePoint(left, right));
    const schema = {
      at: this.place.at.slice(0, this.place.at.lastIndexOf("/")),
      type: ["object"],
      properties: Object.fromEntries(
        fields.map(([key, place]) => [key, this.#schemas.read(parameterSchema(place))]),
      ),
      required: fields.filter(([, place]) => place.mapping().required === true).map(([key]) => key),
    };
    const styles = new Map(
      fields.map(([key, place]) => [
        key,
        { ...undeclaredQuery(key, place), ...parameterStyle(place, "form") },
      ]),
    );
    const files = fields.filter(([, place]) => isFile(place)).map(([key]) => key);
    return { contentType: asSent(name), schema, place: this.place, styles, files };
  }
}

/** The `Content-Type` to send, and the bytes. */
export function encodeBody(
  offer: Offer,
  contentType: string,
  value: Value,
  label: string,
): [string, Uint8Array] {
  if (!isForm(contentType)) return [contentType, Buffer.from(canonical(value))];
  if (!isObject(value)) throw new ModelError(`${label} is sent as a form, so it must be an object.`);
  if (mediaType(contentType) === MULTIPART) return multipart(offer, value);
  const encoded = sortedEntries(value).flatMap(([name, item]) =>
    pairs(field(offer, name, item), item, label),
  );
  return [contentType, Buffer.from(encoded.map((pair) => pair.join("=")).join("&"))];
}

/** `application/json` as it is named, then as a wildcard allows it, then other JSON, then forms. */
function sendable(content: Content): Content {
  const named: Content = content.map(([name, media]) => [isWild(name) ? "application/json" : name, media]);
  const plain = named.filter(([name]) => mediaType(name) === "application/json").reverse();
  const others = named.filter(([name]) => mediaType(name) !== "application/json");
  return [...plain, ...others.filter(([name]) => isJson(name)), ...others.filter(([name]) => isForm(name))];
}

/** With no style, a list repeats its name, and an object is JSON. */
function field(offer: Offer, name: string, value: Value): Parameter {
  return offer.styles?.get(name) ?? { ...undeclaredQuery(name, offer.place), asJson: isObject(value) };
}

function multipart(offer: Offer, value: ValueObject): [string, Uint8Array] {
  const parts = sortedEntries(value).flatMap(([name, given]) =>
    (Array.isArray(given) ? given : [given]).map((item) =>
      part(name, item, offer.files?.includes(name) === true),
    ),
  );
  // No text can hold its own hash.
  const boundary = sha256(parts.join("")).slice(0, 32);
  const text = `${parts.map((each) => `--${boundary}\r\n${each}\r\n`).join("")}--${boundary}--\r\n`;
  return [`${MULTIPART}; boundary=${boundary}`, Buffer.from(text)];
}

function part(name: string, item: Value, asFile: boolean): string {
  const quoted = name.replace(/["\r\n]/g, encodeURIComponent);
  let head = `Content-Disposition: form-data; name="${quoted}"`;
  if (asFile) head += `; filename="${quoted}"\r\nContent-Type: application/octet-stream`;
  else if (isObject(item) || Array.isArray(item)) head += "\r\nContent-Type: application/json";
  return `${head}\r\n\r\n${typeof item === "string" ? item : canonical(item)}`;
}

function styleOf(name: string, encoding: Place): Parameter {
  const { style = "form", explode = style === "form", allowReserved } = encoding.mapping();
  return {
    ...undeclaredQuery(name, encoding),
    style,
    explode: explode === true,
    allowsReserved: allowReserved === true,
  };
}

function isFile(member: Place): boolean {
  const parts = conjuncts(member).flatMap((each) => [each, ...conjuncts(each.child("items"))]);
  return parts
    .map((each) => each.mapping())
    .some((fields) => fields.type === "file" || fields.format === "binary" || "contentMediaType" in fields);
}

function isWild(name: string): boolean {
  return ["*/*", "application/*"].includes(mediaType(name)) || (name.includes("*") && isJson(name));
}

function isForm(name: string): boolean {
  return [FORM, MULTIPART].includes(mediaType(name));
}
