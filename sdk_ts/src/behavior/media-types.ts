/** Media types, and their parameters. */

export const FORM = "application/x-www-form-urlencoded";
export const MULTIPART = "multipart/form-data";
const JSON_TYPE = /^((application|text)\/(x-)?json|[^/]+\/[^/]+\+json)$/;
const PARAMETER = /;[ \t]*([^=; \t]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^; \t]*))/g;
const ENCODINGS = new Map([
  ["iso-8859-1", "latin1"],
  ["latin1", "latin1"],
  ["utf-16", "utf-16le"],
  ["utf-16be", "utf-16be"],
  ["utf-16le", "utf-16le"],
]);

/** Without its parameters. */
export function mediaType(text: string): string {
  return stripped(text.split(";")[0] as string).toLowerCase();
}

export function isJson(text: string): boolean {
  return JSON_TYPE.test(mediaType(text));
}

/** The parameters that tell one form of a type from another, such as `version`. */
export function variant(text: string): Map<string, string> {
  return new Map([...parameters(text)].filter(([name]) => name !== "charset"));
}

/** Whether `text` has every such parameter that `declared` has. */
export function hasVariant(text: string, declared: string): boolean {
  const given = variant(text);
  return [...variant(declared)].every(([name, value]) => given.get(name) === value);
}

/** A declared type as a request names it. The engine sends UTF-8, whatever charset is declared. */
export function asSent(text: string): string {
  const kept = [...text.matchAll(PARAMETER)].map(([whole, name]) =>
    name?.toLowerCase() === "charset" && charset(text) !== "utf-8" ? "charset=utf-8" : whole.slice(1),
  );
  return [mediaType(text), ...kept.map(stripped)].join("; ");
}

/** Null if it is text in neither UTF-8 nor its charset. Many a service says Latin-1 and sends UTF-8. */
export function decoded(body: Uint8Array, contentType: string): string | null {
  const named = ENCODINGS.get(charset(contentType));
  const isWide = named?.startsWith("utf-16") === true;
  const wide = body[0] === 0xfe && body[1] === 0xff ? "utf-16be" : named;
  try {
    return new TextDecoder(isWide ? wide : "utf-8", { fatal: true, ignoreBOM: !isWide }).decode(body);
  } catch {
    return named === "latin1" ? Buffer.from(body).toString("latin1") : null;
  }
}

/** Without spaces and tabs at either end. */
export function stripped(text: string): string {
  return /[^ \t](.*[^ \t])?/s.exec(text)?.[0] ?? "";
}

function charset(text: string): string {
  return parameters(text).get("charset")?.toLowerCase() ?? "";
}

function parameters(text: string): Map<string, string> {
  const found = [...text.matchAll(PARAMETER)];
  return new Map(found.map(([, name = "", quoted, bare]) => [name.toLowerCase(), quoted ?? bare ?? ""]));
}
