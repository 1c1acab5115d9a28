/** Compresses text through the gateway, and hands the input back whenever the reply is in doubt. */

import * as check from "./arguments.js";
import {
  CALL_OPTIONS,
  type Call,
  type CallOptions,
  replyObject,
  replyString,
  ShapeError,
  SLOW_TIMEOUT_MS,
} from "./call.js";
import { type Json, present } from "./json.js";

export interface CompressOptions extends CallOptions {
  contentType?: check.Maybe<string>;
}

/** After a failure, `output` is the input and `tokenCountBasis` is `"unavailable"`. */
export interface Compression {
  output: string;
  contentType: string;
  tokensBefore: number;
  tokensAfter: number;
  ratio: number;
  tokenCountBasis: string;
  recoveryHandle: string | null;
  method: string | null;
  losslessToModel: boolean | null;
  basis: "inferred";
}

export function compressCall(payload: unknown, options: CompressOptions | undefined): Call<Compression> {
  const { contentType } = check.keywords(options, ["contentType", ...CALL_OPTIONS]);
  const text = check.string(payload, "payload");
  const requested = check.optional(check.string, contentType, "contentType");
  const unchanged: Compression = {
    output: text,
    contentType: requested ?? "unknown",
    tokensBefore: 0,
    tokensAfter: 0,
    ratio: 0,
    tokenCountBasis: "unavailable",
    recoveryHandle: null,
    method: null,
    losslessToModel: null,
    basis: "inferred",
  };
  return {
    method: "POST",
    path: "/sdk/v1/compress",
    parse: (reply) => parse(unchanged, reply),
    body: present({ input: text, content_type: requested }),
    timeoutMs: SLOW_TIMEOUT_MS,
    fallback: () => unchanged,
  };
}

function parse(unchanged: Compression, reply: Json): Compression {
  const report = replyObject(reply);
  const { output, lossless_to_model: lossless } = report;
  const before = check.asCount(report.tokens_before);
  const after = check.asCount(report.tokens_after);
  if (typeof output !== "string" || before === null || after === null) {
    throw new ShapeError("lacks its output or its token counts");
  }
  if (after > before || (output === unchanged.output && after !== before)) {
    throw new ShapeError("has token counts that its output cannot have");
  }
  return {
    output,
    contentType: replyString(report.content_type, unchanged.contentType),
    tokensBefore: before,
    tokensAfter: after,
    ratio: before ? (before - after) / before : 0,
    tokenCountBasis: replyString(report.token_count_basis, unchanged.tokenCountBasis),
    recoveryHandle: replyString(report.recovery_handle, null),
    method: replyString(report.method, null),
    losslessToModel: typeof lossless === "boolean" ? lossless : null,
    basis: "inferred",
  };
}
