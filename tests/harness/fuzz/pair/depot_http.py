"""What the methods of the Python SDK share: checks, encodings and the connection."""

import json
import re
from datetime import UTC, datetime
from urllib.parse import quote

import httpx

TLS = httpx.create_ssl_context()
NUMBER = (int, float)


class DepotError(Exception):
    def __init__(self, code, status=None):
        super().__init__(code)
        self.code, self.status = code, status


def need(value, kind, pattern=None):
    wrong = not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool)
    if wrong or (pattern and not re.fullmatch(pattern, value)):
        raise DepotError("bad_argument")
    return value


def optional(value, kind):
    return None if value is None else need(value, kind)


def present(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def escape(text):
    return quote(need(text, str), safe="")


def segment(text, encode=escape):
    if need(text, str) in ("", ".", ".."):
        raise DepotError("bad_argument")
    return encode(text)


def query(pairs):
    text = "&".join(f"{name}={escape(value)}" for name, value in pairs if value is not None)
    return text and f"?{text}"


def header_value(text):
    return need(text, str, r"[!-~]+( [!-~]+)*")


def parse(text, status=None):
    def refuse(constant):
        raise ValueError(constant)

    try:
        return json.loads(text, parse_constant=refuse)
    except ValueError:
        raise DepotError("bad_reply", status) from None


def text_of(reply):
    return reply.content.decode("utf-8-sig", "replace")


def succeed(reply):
    if not reply.is_success:
        raise DepotError("http_error", reply.status_code)
    return reply


def read(reply):
    text = text_of(succeed(reply))
    return parse(text, reply.status_code) if text else None


def field(body, name, kind):
    """The field, or None if it is missing or of another type."""
    value = body.get(name) if isinstance(body, dict) else None
    return value if isinstance(value, kind) else None


def parse_date(text):
    if not re.fullmatch(r"[1-9]\d{3}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{3})?Z", text or "", re.ASCII):
        return None
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except ValueError:
        return None


class Connection:
    def __init__(self, base_url, api_key):
        self.given_url = need(
            base_url, str, r"https?://[a-z]+(\.[a-z]+)*(:[1-9][0-9]{0,3})?(/[A-Za-z0-9_-]+)*/*"
        )
        self.base_url = base_url.rstrip("/")
        self.headers = {"x-api-key": header_value(api_key)}

    def send(self, method, path, *, url=None, headers=None, body=None, **content):
        request = httpx.Request(
            method,
            url or self.base_url + path,
            headers=self.headers if headers is None else headers,
            json=body,
            **content,
        )
        try:
            with httpx.HTTPTransport(verify=TLS) as transport:
                reply = transport.handle_request(request)
                reply.read()
        except httpx.RequestError:
            raise DepotError("connection") from None
        return reply

    def json(self, method, path, body=None, **options):
        return read(self.send(method, path, body=body, **options))
