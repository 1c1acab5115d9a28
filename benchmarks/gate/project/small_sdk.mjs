// The same SDK on fetch.

class Notes {
  #baseUrl;
  #headers;

  constructor({ base_url, api_key }) {
    this.#baseUrl = base_url.replace(/\/+$/, "");
    this.#headers = { authorization: `Bearer ${api_key}` };
  }

  createNote({ title, tags, pinned = false }) {
    return this.#send("POST", "/notes", { title, tags, pinned });
  }

  getNote({ note_id }) {
    return this.#send("GET", `/notes/${encodeURIComponent(note_id)}`);
  }

  listNotes({ query, limit }) {
    return this.#send("GET", `/notes?${new URLSearchParams({ q: query, limit })}`);
  }

  async #send(method, path, json) {
    const headers = json ? { ...this.#headers, "content-type": "application/json" } : this.#headers;
    const reply = await fetch(this.#baseUrl + path, { method, headers, body: json && JSON.stringify(json) });
    if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
    const fields = Object.entries(await reply.json());
    return Object.fromEntries(
      fields.map(([key, value]) => [key.replace(/_(.)/g, (_, c) => c.toUpperCase()), value]),
    );
  }
}

export const client = (config) => new Notes(config);
