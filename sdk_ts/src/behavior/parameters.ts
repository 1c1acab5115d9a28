/** Path, query and header parameters, and their spelling on the wire. */

import { canonical } from "../json.js";
import { percentEncoded } from "../urls.js";
import { ModelError } from "./errors.js";
import { isJson } from "./media-types.js";
import type { Place } from "./references.js";
import type { Schema, Schemas } from "./schemas.js";
import { parameterSchema, parameterStyle } from "./swagger.js";
import { byCodePoint, isObject, MISSING, sortedEntries, type Value } from "./values.js";

const STYLES = new Map<string, Value[]>([
  ["path", ["simple"]],
  ["query", ["form", "spaceDelimited", "pipeDelimited", "deepObject"]],
  ["header", ["simple"]],
  ["cookie", []],
]);
const SEPARATORS = new Map<Value, string>([
  ["spaceDelimited", "%20"],
  ["pipeDelimited", "%7C"],
  ["tabDelimited", "%09"],
]);
// `allowReserved` leaves out `#`, `&`, `+` and the brackets, which a query cannot hold or gives a meaning.
const RESERVED = /%(3A|2F|3F|40|21|24|27|28|29|2A|2C|3B|3D|25(?=[0-9A-Fa-f]{2}))/g;
// OpenAPI says that parameters with these names are ignored.
export const IGNORED_HEADERS = ["accept", "authorization", "content-type"];
const TRANSPORT_HEADER =
  /^(accept-encoding|connection|content-length|expect|host|keep-alive|te|trailer|transfer-encoding|upgrade)$/;
const HEADER_NAME = /^[A-Za-z0-9!#$%&'*+.^_`|~-]+$/;
const HEADER_VALUE = /^([!-~]([ -~]*[!-~])?)?$/;

// One object, because Ajv compiles each new one anew.
const ANY: Schema = { at: "#" };

export interface Parameter {
  readonly name: string;
  readonly where: string;
  readonly required: boolean;
  readonly style: Value;
  readonly explode: boolean;
  readonly schema: Schema;
  readonly place: Place;
  readonly asJson?: boolean;
  readonly allowsReserved?: boolean;
  readonly unsupported?: string | null;
}

/** Encoded names and values. Only a query parameter can have more or fewer than one. */
export function pairs(parameter: Parameter, given: Value, label: string): [string, string][] {
  const { where, style, explode } = parameter;
  const text = (item: Value): string => {
    if (typeof item === "object") {
      throw new ModelError(`${label} holds a null or a nested value, which its style cannot spell.`);
    }
    const spelled = typeof item === "string" ? item : canonical(item);
    if (where === "header") return spelled;
    return parameter.allowsReserved ? reservedEncoded(spelled) : percentEncoded(spelled);
  };
  const name = where === "header" ? parameter.name.toLowerCase() : percentEncoded(parameter.name);
  const spread = where === "query" && explode;
  const value = parameter.asJson ? canonical(given) : given;
  let texts: string[];
  if (isObject(value)) {
    const members = sortedEntries(value).map(([key, item]): [string, string] => [
      where === "header" ? key : percentEncoded(key),
      text(item),
    ]);
    if (style === "deepObject") return members.map(([key, item]) => [`${name}%5B${key}%5D`, item]);
    if (spread) return members;
    texts = members.flatMap((pair) => (explode ? pair.join("=") : pair));
  } else {
    texts = (Array.isArray(value) ? value : [value]).map(text);
    if (spread) return texts.map((item) => [name, item]);
  }
  const separator = SEPARATORS.get(style) ?? ",";
  const joined = texts.join(where === "header" ? decodeURIComponent(separator) : separator);
  if (where === "header") checkHeaderValue(joined, label);
  if (where === "path" && ["", ".", ".."].includes(joined)) {
    throw new ModelError(`${label} is empty or a dot segment, which would name another path.`);
  }
  return [[name, joined]];
}

export function isSettableHeader(name: string): boolean {
  return HEADER_NAME.test(name) && !TRANSPORT_HEADER.test(name.toLowerCase());
}

export function checkHeaderValue(value: string, label: string): void {
  if (!HEADER_VALUE.test(value))
    throw new ModelError(`${label} must be printable ASCII with no space at either end.`);
}

export function undeclaredQuery(name: string, place: Place): Parameter {
  return { name, where: "query", required: false, style: "form", explode: true, schema: ANY, place };
}

/** In the order of their names. A later one replaces its namesake. */
export function readParameters(places: Place[], schemas: Schemas): Parameter[] {
  const found = new Map<string, Parameter>();
  for (const place of places) {
    const parameter = read(place, schemas);
    const name = parameter.where === "header" ? parameter.name.toLowerCase() : parameter.name;
    if (!(parameter.where === "header" && IGNORED_HEADERS.includes(name))) {
      found.set(`${name} ${parameter.where}`, parameter);
    }
  }
  return [...found].sort(([left], [right]) => byCodePoint(left, right)).map(([, parameter]) => parameter);
}

function read(place: Place, schemas: Schemas): Parameter {
  const fields = place.mapping();
  const { name, in: where } = fields;
  if (typeof name !== "string" || typeof where !== "string" || !STYLES.has(where)) {
    throw place.refusal('must have a "name", and an "in" of path, query, header or cookie');
  }
  const fallback = where === "query" ? "form" : "simple";
  const isSwagger = place.version === "2.0";
  const [content] = place.child("content").entries();
  const { style = fallback, explode = style === "form" } = isSwagger
    ? parameterStyle(place, fallback)
    : fields;
  const schema = isSwagger ? parameterSchema(place) : (content?.[1] ?? place).child("schema");
  let unsupported: string | null = null;
  if (where === "cookie") unsupported = "a cookie parameter";
  else if (!isSwagger && !STYLES.get(where)?.includes(style))
    unsupported = `a ${where} parameter with the style ${canonical(style)}`;
  else if (content && !isJson(content[0])) unsupported = "a parameter whose content is not JSON";
  else if (where === "header" && !isSettableHeader(name)) {
    unsupported = "a header that a model cannot set";
  }
  return {
    name,
    where,
    required: where === "path" || fields.required === true,
    style,
    explode: explode === true,
    asJson: content !== undefined,
    schema: schema.value === MISSING ? { at: schema.at } : schemas.read(schema),
    place,
    allowsReserved: where === "query" && fields.allowReserved === true,
    unsupported,
  };
}

function reservedEncoded(text: string): string {
  return percentEncoded(text).replace(RESERVED, decodeURIComponent);
}
