// Turns the protocol's values into JavaScript's.

/** @param {{ name?: string, content_type?: string, text?: string, base64?: string }} file */
function toFile({ name, content_type: type = "", text, base64 = "" }) {
  const content = [text ?? Buffer.from(base64, "base64")];
  return name === undefined ? new Blob(content, { type }) : new File(content, name, { type });
}

/** @type {Map<string, (operand: any) => unknown>} */
const NATIVE = new Map();
NATIVE.set("$bytes", (text) => Buffer.from(new Uint8Array(Buffer.from(text, "base64")).buffer));
NATIVE.set("$date", (text) => new Date(text));
NATIVE.set("$bigint", BigInt);
NATIVE.set("$file", toFile);

/**
 * @param {any} value
 * @returns {any}
 */
export function decode(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(decode);
  let members = Object.entries(value);
  const [word, operand] = members.length === 1 ? /** @type {[string, any]} */ (members[0]) : [""];
  const native = NATIVE.get(word);
  if (native) return native(operand);
  if (word === "$object") members = Object.entries(operand);
  return Object.fromEntries(members.map(([key, item]) => [key, decode(item)]));
}
