"""A tiny SDK and its adapter. `config.python` names one way for it to drift."""

import contextlib
import json

import httpx


class Toy:
    def __init__(self, config):
        self._config = config
        self._drift = config.get("python")
        if self._drift == "missing_method":
            self.save_item = None

    def echo(self, value):
        return value

    def save_item(self, item_id, **fields):
        drift = self._drift
        if drift == "no_request":
            return {"item_id": "a!", "size": 9007199254740993, "metadata": {"user_key": 1}}
        if drift == "prints":
            print('{"type": "observed"}')
        method = "PUT" if drift == "method" else "POST"
        url, headers, fields = self._url(item_id), self._headers(), self._fields(fields)
        content = json.dumps(fields, indent=2 if drift == "white_space" else None)
        result = httpx.request(method, url, headers=headers, content=content).json()
        match drift:
            case "swallowed_second_request":
                with contextlib.suppress(httpx.HTTPError):
                    httpx.get(url).raise_for_status()
            case "extra_null_field":
                result["extra_field"] = None
            case "renamed_metadata_key":
                result["metadata"] = {"userKey": 1}
            case "rounded_integer":
                result["size"] = int(float(result["size"]))
        return result

    def _url(self, item_id):
        url = f"{self._config['base_url']}/items/{item_id.replace('!', '%21')}?page=1"
        match self._drift:
            case "path_spelling":
                return url.replace("%21", "!")
            case "lost_prefix":
                return url.replace("/v1", "")
            case "query":
                return url.replace("page=1", "page=2")
            case "host":
                return url.replace("api.test", "other.test")
        return url

    def _headers(self):
        headers = [
            ("authorization", f"Bearer {self._config['api_key']}"),
            ("content-type", "application/json"),
        ]
        match self._drift:
            case "extra_header":
                headers.append(("x-extra", "1"))
            case "missing_header":
                del headers[0]
            case "doubled_header":
                headers.append(("Authorization", headers[0][1]))
        return headers

    def _fields(self, fields):
        match self._drift:
            case "true_as_1":
                fields["flag"] = 1
            case "dropped_0":
                del fields["count"]
            case "null_for_omitted":
                fields["note"] = None
            case "omitted_for_null":
                del fields["parent"]
            case "key_order":
                fields = dict(reversed(fields.items()))
            case "one_point_zero":
                fields["count"] = 0.0
        return fields


def client(config):
    return Toy(config)
