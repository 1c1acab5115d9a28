// The Response that the fetch mock gives. Making a body stream costs more than the rest of a case, and most
// SDKs only ask for the text, so the stream is made when something else is asked for.

const UTF8 = new TextDecoder();

function defineResponse() {
  return class Response extends globalThis.Response {
    #content;
    #init;
    #url;
    #taken = false;
    /** @type {globalThis.Response | undefined} */
    #streamed;

    /**
     * @param {Buffer | null} content
     * @param {ResponseInit} init
     * @param {string} url
     */
    constructor(content, init, url) {
      super(null, init);
      this.#content = content;
      this.#init = init;
      this.#url = url;
    }

    /** A real Response in the same state, which does all the work from here on. */
    #real() {
      if (this.#streamed === undefined) {
        this.#streamed = new globalThis.Response(this.#content, this.#init);
        if (this.#taken) this.#streamed.text();
      }
      return this.#streamed;
    }

    async #text() {
      if (this.#streamed || this.#taken || this.#content === null) return this.#real().text();
      this.#taken = true;
      return UTF8.decode(this.#content);
    }

    // The declarations of Response call these properties, so a class cannot override them as methods.
    static {
      /** @type {Record<string, (self: Response) => unknown>} */
      const getters = {
        url: (self) => self.#url,
        type: () => "basic",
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
 */
export function plainResponse(content, init, url) {
  Plain ??= defineResponse();
  return new Plain(content, init, url);
}
