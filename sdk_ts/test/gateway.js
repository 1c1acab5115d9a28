// A loopback gateway that lasts for one test, and a client for it.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Cave } from "cave-sdk";

export const KEY = "fake-gateway-key";
export const SETTINGS = { apiKey: KEY, baseUrl: "http://127.0.0.1", agent: "librarian" };

/** @typedef {(response: import("node:http").ServerResponse) => void} Script */

/** @type {(body: string | Buffer, status?: number, headers?: Record<string, string>) => Script} */
export function answer(body, status = 200, headers = {}) {
  return (response) => response.writeHead(status, headers).end(body);
}

/**
 * @param {import("node:test").TestContext} t
 * @param {Script} script
 */
export async function serve(t, script = answer("{}")) {
  const server = createServer(async (request, response) => {
    gateway.requests.push({ headers: request.headers, body: JSON.parse((await text(request)) || "null") });
    gateway.script(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const cave = new Cave({ ...SETTINGS, baseUrl: `http://127.0.0.1:${server.address().port}` });
  const gateway = { server, script, cave, requests: [] };
  return gateway;
}
