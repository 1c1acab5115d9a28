// The Response that the fetch mock gives. Making a body stream costs more than the rest of a case, and most
// SDKs only ask for the text, so the stream is made when something else is asked for.

const UTF8 = new TextDecoder();

/**
 * @param {Buffer} content
 * @param {AbortSignal} signal
 */
function abortable(content, signal) {
  return new ReadableStream({
    type: "bytes",
    pull(stream) {
      signal.throwIfAborted();
      if (content.length > 0) stream.enqueue(new Uint8Array(content));
      stream.close();
      stream.byobRequest?.respond(0);
    },
  });
}

function defineResponse() {
  const refuse = () => {
    throw new TypeError("immutable");
  };
  const immutable = Object.assign(Object.create(Headers.prototype), {
    append: refuse,
    delete: refuse,
    set: refuse,
  });

  return class Response extends globalThis.Response {
    #content;
    #init;
    #url;
    #signal;
    #taken = false;
    /** @type {globalThis.Response | undefined} */
    #streamed;

    /**
     * @param {Buffer | null} content
     * @param {ResponseInit} init
     * @param {string} url
     * @param {AbortSignal | null} [signal]
     */
    constructor(content, init, url, signal) {
      super(null, init);
      this.#signal = signal;
      this.#content = content;
      this.#init = init;
      this.#url = url;
    }

    /** A real Response in the same state, which does all the work from here on. */
    #real() {
      if (this.#streamed === undefined) {
        const body = this.#content && this.#signal ? abortable(this.#content, this.#signal) : this.#content;
        this.#streamed = new globalThis.Response(body, this.#init);
        if (this.#taken) this.#streamed.text().catch(() => {});
      }
      return this.#streamed;
    }

    async #text() {
      if (this.#streamed || this.#taken || this.#signal?.aborted || this.#content === null)
        return this.#real().text();
      this.#taken = true;
      return UTF8.decode(this.#content);
    }

    // The declarations of Response call these properties, so a class cannot override them as methods.
    static {
      /** @type {Record<string, (self: Response) => unknown>} */
      const getters = {
        url: (self) => self.#url,
        type: () => "basic",
        headers: (self) =>
          Object.setPrototypeOf(Reflect.get(globalThis.Response.prototype, "headers", self), immutable),
        body: (self) => self.#real().body,
        bodyUsed: (self) => self.#streamed?.bodyUsed ?? self.#taken,
      };
      /** @type {Record<string, (self: Response) => unknown>} */
      const methods = {
        text: (self) => self.#text(),
        json: async (self) => JSON.parse(await self.#text()),
        clone: (self) => Object.defineProperty(self.#real().clone(), "url", { value: self.#url }),
      };
      for (const name of ["arrayBuffer", "blob", "bytes", "formData"]) {
        if (name in globalThis.Response.prototype)
          methods[name] = (self) => Reflect.get(self.#real(), name).call(self.#real());
      }
      for (const [name, read] of Object.entries(getters)) {
        Object.defineProperty(Response.prototype, name, {
          configurable: true,
          get() {
            return read(this);
          },
        });
      }
      for (const [name, call] of Object.entries(methods)) {
        Object.defineProperty(Response.prototype, name, {
          configurable: true,
          writable: true,
          value() {
            return call(this);
          },
        });
      }
    }
  };
}

/** @type {ReturnType<typeof defineResponse> | undefined} Defined on first use, when Node has loaded fetch. */
let Plain;

/**
 * @param {Buffer | null} content
 * @param {ResponseInit} init
 * @param {string} url
 * @param {AbortSignal | null} [signal]
 */
export function plainResponse(content, init, url, signal) {
  Plain ??= defineResponse();
  return new Plain(content, init, url, signal);
}
