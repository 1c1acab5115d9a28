import Stripe from "stripe";

export function client(config) {
  const url = new URL(config.base_url);
  const protocol = url.protocol.slice(0, -1);
  return new Stripe(config.api_key, {
    protocol,
    host: url.hostname,
    port: url.port || (protocol === "https" ? 443 : 80),
    maxNetworkRetries: config.max_retries,
    telemetry: false,
  });
}

// Python's `delete` is `del` here.
export const handlers = { "customers.delete": (stripe, _input, id) => stripe.customers.del(id) };
