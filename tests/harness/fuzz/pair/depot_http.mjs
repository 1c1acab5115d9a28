// What the methods of the Node SDK share: checks, encodings and the connection.

export class DepotError extends Error {
  constructor(code, status = null) {
    super(code);
    this.code = code;
    this.status = status;
  }
}

const kindOf = (value) => {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (value instanceof Date) return "date";
  return typeof value;
};

export function need(value, kind, pattern) {
  if (kindOf(value) !== kind || (pattern && !pattern.test(value))) throw new DepotError("bad_argument");
  return value;
}

export const optional = (value, kind) => (value == null ? undefined : need(value, kind));

export const encode = (text) =>
  encodeURIComponent(need(text, "string")).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );

export function segment(text, spell = encode) {
  if (["", ".", ".."].includes(need(text, "string"))) throw new DepotError("bad_argument");
  return spell(text);
}

export function query(pairs) {
  const text = pairs
    .filter(([, value]) => value != null)
    .map(([name, value]) => `${name}=${encode(value)}`)
    .join("&");
  return text && `?${text}`;
}

export const headerValue = (text) => need(text, "string", /^[!-~]+( [!-~]+)*$/);

const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const EXACT = "depot:exact-integer";

/** JSON, with integers past 2^53 as BigInt. */
export function parse(text, status) {
  try {
    JSON.parse(text);
  } catch {
    throw new DepotError("bad_reply", status);
  }
  const marked = text.replace(TOKEN, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `{"${EXACT}":"${token}"}` : token,
  );
  return JSON.parse(marked, (_, value) => (value?.[EXACT] ? BigInt(value[EXACT]) : value));
}

export function succeed(reply) {
  if (!reply.ok) throw new DepotError("http_error", reply.status);
  return reply;
}

export const textOf = (reply) => new TextDecoder().decode(Buffer.concat(reply.chunks));

export function read(reply) {
  const text = textOf(succeed(reply));
  return text ? parse(text, reply.status) : null;
}

/** The field, or null if it is missing or of another type. */
export const field = (body, name, kind) => (kindOf(body?.[name]) === kind ? body[name] : null);

export function parseDate(text) {
  if (!/^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z$/.test(text ?? "")) return null;
  const date = new Date(text);
  return date.toJSON()?.startsWith(text.slice(0, 19)) ? date : null;
}

export class Connection {
  constructor(baseUrl, apiKey) {
    this.givenUrl = need(
      baseUrl,
      "string",
      /^https?:\/\/[a-z]+(\.[a-z]+)*(:[1-9][0-9]{0,3})?(\/[\w-]+)*\/*$/,
    );
    this.baseUrl = baseUrl.replace(/\/+$/, "");
    this.headers = { "x-api-key": headerValue(apiKey) };
  }

  async send(method, path, { url = this.baseUrl + path, headers = this.headers, body, content } = {}) {
    const payload = body
      ? { headers: { ...headers, "content-type": "application/json" }, body: JSON.stringify(body) }
      : { headers, body: content };
    try {
      const reply = await fetch(url, { method, redirect: "manual", ...payload });
      const chunks = [];
      for await (const chunk of reply.body ?? []) chunks.push(chunk);
      return { ok: reply.ok, status: reply.status, headers: reply.headers, chunks };
    } catch {
      throw new DepotError("connection");
    }
  }

  async json(method, path, body, options) {
    return read(await this.send(method, path, { body, ...options }));
  }
}
