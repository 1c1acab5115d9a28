// A tiny SDK and its adapter. `config.node` names one way for it to drift.

class Toy {
  #config;

  constructor(config) {
    this.#config = config;
    if (config.node === "missing_method") this.saveItem = undefined;
  }

  echo(value) {
    return value;
  }

  async saveItem(itemId, given) {
    const drift = this.#config.node;
    let [fields, method] = [{ ...given }, "POST"];
    let url = `${this.#config.base_url}/items/${itemId.replace("!", "%21")}?page=1`;
    const headers = [
      ["authorization", `Bearer ${this.#config.api_key}`],
      ["content-type", "application/json"],
    ];
    if (drift === "true_as_1") fields.flag = 1;
    if (drift === "dropped_0") delete fields.count;
    if (drift === "null_for_omitted") fields.note = null;
    if (drift === "omitted_for_null") delete fields.parent;
    if (drift === "extra_header") headers.push(["x-extra", "1"]);
    if (drift === "missing_header") headers.shift();
    if (drift === "doubled_header") headers.push(["Authorization", headers[0][1]]);
    if (drift === "path_spelling") url = url.replace("%21", "!");
    if (drift === "lost_prefix") url = url.replace("/v1", "");
    if (drift === "query") url = url.replace("page=1", "page=2");
    if (drift === "method") method = "PUT";
    if (drift === "host") url = url.replace("api.test", "other.test");
    if (drift === "no_request") return { itemId, size: 9007199254740993n, metadata: { user_key: 1 } };
    if (drift === "key_order") fields = Object.fromEntries(Object.entries(fields).reverse());
    if (drift === "prints") console.log('{"type": "observed"}');
    let body = JSON.stringify(fields, null, drift === "white_space" ? 2 : 0);
    if (drift === "one_point_zero") body = body.replace(":0", ":0.0");
    const text = await (await fetch(url, { method, headers, body })).text();
    const reply = JSON.parse(text);
    const result = { itemId: reply.item_id, size: BigInt(text.match(/\d{16}/)[0]), metadata: reply.metadata };
    if (drift === "swallowed_second_request") await fetch(url).catch(() => {});
    if (drift === "extra_null_field") result.extraField = null;
    if (drift === "renamed_metadata_key") result.metadata = { userKey: 1 };
    if (drift === "rounded_integer") result.size = reply.size;
    return result;
  }
}

export const client = (config) => new Toy(config);
