// Builds the JavaScript client for each case. With your own SDK, this is the whole file:
//
//   import Acme from "acme";
//
//   export const client = (config) => new Acme({ apiKey: config.api_key, baseUrl: config.base_url });

/** Not your SDK: delete it once client() returns yours. */
class StandIn {
  #headers;
  #baseUrl;

  constructor({ apiKey, baseUrl }) {
    this.#headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
    this.#baseUrl = baseUrl;
  }

  async createUser({ name }) {
    const body = JSON.stringify({ name });
    const response = await fetch(`${this.#baseUrl}/users`, { method: "POST", headers: this.#headers, body });
    return response.json();
  }
}

export const client = (config) => new StandIn({ apiKey: config.api_key, baseUrl: config.base_url });
