"""A small SDK. Each `DRIFTED` is one method's fault; the methods without one have theirs in depot.mjs."""

import math
import os
import re
import time
import uuid
from datetime import UTC, datetime
from urllib.parse import urljoin

from depot_http import (
    NUMBER,
    Connection,
    DepotError,
    escape,
    field,
    header_value,
    need,
    optional,
    parse,
    parse_date,
    present,
    query,
    read,
    segment,
    succeed,
    text_of,
)

DRIFTED = os.environ["TWIN"] == "drifted"
ORIGIN = r"https?://[a-z0-9.-]+(?::[0-9]+)?(?=/|\Z)"


def client(config):
    return Depot(Connection(config.get("base_url"), config.get("api_key")))


def bounded(number):
    if not abs(need(number, NUMBER)) < 1e9:
        raise DepotError("bad_argument")
    return number


def half_up(number):
    return math.floor(number + 0.5)


class Depot:
    def __init__(self, http):
        self._http = http

    # Falsy values

    def set_quota(self, *, limit=None):
        return self._http.json("PUT", "/quota", present(limit=optional(limit, NUMBER)))

    def set_topics(self, *, topics=None):
        optional(topics, list)
        return self._http.json("PUT", "/topics", present(topics=(topics or None) if DRIFTED else topics))

    # Null and omitted

    def annotate(self, *, note=None):
        return self._http.json("PUT", "/note", present(note=optional(note, str)))

    def list_owned(self, *, owner=None):
        return self._http.json("GET", "/owned" + query([("owner", owner)]))

    def cancel(self, *, reason=None):
        body = present(reason=optional(reason, str))
        return self._http.json("POST", "/cancel", (body or None) if DRIFTED else body)

    # Path segments

    def get_item(self, item):
        return self._http.json("GET", f"/items/{segment(item, str if DRIFTED else escape)}")

    def get_user(self, user):
        return self._http.json("GET", f"/users/{segment(user)}")

    def get_folder(self, folder):
        return self._http.json("GET", f"/folders/{segment(folder)}")

    # Query

    def list_archived(self, *, archived=None):
        true = str(archived) if DRIFTED else "true"
        return self._http.json(
            "GET", "/archive" + query([("archived", true if optional(archived, bool) else None)])
        )

    def list_in_states(self, *, states=None):
        return self._http.json(
            "GET", "/states" + query(("state", need(each, str)) for each in optional(states, list) or [])
        )

    def search(self, text):
        return self._http.json("GET", "/search" + query([("q", need(text, str))]))

    # Numbers

    def set_rate(self, rate):
        """The API takes plain decimals of up to nine places."""
        billionths = half_up(abs(bounded(rate)) % 1 * 1e9)
        whole = math.floor(abs(rate)) + billionths // 10**9
        digits = f"{whole}.{billionths % 10**9:09}".rstrip("0").rstrip(".")
        text = str(rate) if DRIFTED else "-" * (rate < 0) + digits
        headers = self._http.headers | {"content-type": "application/x-www-form-urlencoded"}
        return self._http.json("PUT", "/rate", headers=headers, content=f"rate={text}")

    def get_counter(self):
        return self._http.json("GET", "/counter")

    def get_shard(self, key):
        return self._http.json("GET", f"/shards/{math.floor(bounded(key)) % 8}")

    # Rounding

    def charge(self, dollars):
        return self._http.json(
            "POST", "/charges", {"cents": (round if DRIFTED else half_up)(bounded(dollars) * 100)}
        )

    # Text

    def post_message(self, text):
        return self._http.json("POST", "/messages", {"text": text, "length": len(need(text, str))})

    def index_fields(self, fields):
        return self._http.json("POST", "/index", {"order": sorted(need(fields, dict))})

    def set_title(self, title):
        return self._http.json(
            "PUT", "/title", {"title": need(title, str).strip(None if DRIFTED else " \t\r\n")}
        )

    # User keys

    def set_metadata(self, *, metadata=None):
        return self._http.json("PUT", "/metadata", present(metadata=optional(metadata, dict)))

    # Dates

    def schedule(self, moment):
        utc = need(moment, datetime).astimezone(UTC).replace(tzinfo=None)
        text = utc.isoformat()[:-3] if DRIFTED else utc.isoformat(timespec="milliseconds")
        return self._http.json("POST", "/schedule", {"at": f"{text}Z"})

    def get_expiry(self):
        return {"expires": parse_date(field(self._http.json("GET", "/expiry"), "expires", str))}

    # Base URL

    def get_health(self):
        return self._http.json("GET", "/health")

    def get_version(self):
        return self._http.json(
            "GET", "/version", url=urljoin(self._http.base_url, "/version") if DRIFTED else None
        )

    # Headers

    def get_profile(self, *, headers=None):
        merged = dict(self._http.headers)
        for name, value in (optional(headers, dict) or {}).items():
            merged[need(name, str, r"[Xx]-[A-Za-z0-9_-]+").lower()] = header_value(value)
        return self._http.json("GET", "/profile", headers=merged)

    # Odd replies

    def purge(self):
        return self._http.json("DELETE", "/cache")

    def get_report(self):
        reply = self._http.send("GET", "/report")
        if DRIFTED and not reply.is_success:
            parse(text_of(reply))
        return read(reply)

    def get_job(self):
        job = self._http.json("GET", "/job")
        state = field(job, "state", str)
        if DRIFTED and state not in (None, "queued", "done"):
            raise DepotError("bad_reply")
        return {"state": state}

    # Retries

    def _retry(self, send, longest=None):
        for attempt in range(3):
            reply = send()
            if attempt == 2 or reply.status_code not in (429, 503):
                break
            after = reply.headers.get("retry-after", "")
            seconds = int(after) if re.fullmatch("[0-9]{1,6}", after) else 1
            if longest and seconds > longest:
                break
            time.sleep(min(seconds, 60))
        return read(reply)

    def create_order(self):
        return self._http.json("POST", "/orders", {})

    def get_stock(self):
        return self._retry(lambda: self._http.send("GET", "/stock"), longest=60 if DRIFTED else None)

    def create_payment(self):
        key = uuid.uuid4()

        def send():
            headers = self._http.headers | {"idempotency-key": str(uuid.uuid4() if DRIFTED else key)}
            return self._http.send("POST", "/payments", headers=headers, body={})

        return self._retry(send)

    # Pages

    def _pages(self, path, stop_when_empty=False):
        items, seen, cursor = [], set(), None
        while cursor not in seen:
            seen.add(cursor)
            page = self._http.json("GET", path + query([("cursor", cursor)]))
            found = field(page, "items", list) or []
            items += found
            if stop_when_empty and not found:
                break
            cursor = field(page, "next", str) or None
        return items

    def list_files(self):
        return self._pages("/files", stop_when_empty=DRIFTED)

    def list_groups(self):
        return self._pages("/groups")

    # Streams

    def _events(self, path, line_end=r"\r\n|\r|\n", encoding="utf-8-sig"):
        reply = succeed(self._http.send("GET", path))
        events, data = [], []
        for line in re.split(line_end, reply.content.decode(encoding, "replace"))[:-1]:
            if line.startswith("data:"):
                data.append(line[5:].removeprefix(" "))
            elif not line and data:
                events.append("\n".join(data))
                data = []
        return events

    def watch_chat(self):
        return self._events("/chat")

    def watch_logs(self):
        return self._events("/logs", line_end="\n") if DRIFTED else self._events("/logs")

    def watch_alerts(self):
        return self._events("/alerts", encoding="utf-8" if DRIFTED else "utf-8-sig")

    # Uploads

    def _upload(self, path, text, name):
        name = re.sub(r'[\x00-\x1f"\\]', "_", name)
        return self._http.json("POST", path, files={"file": (name, need(text, str).encode(), "text/csv")})

    def upload_table(self, text, *, filename=None):
        return self._upload("/tables", text, optional(filename, str) or "upload")

    def upload_backup(self, text, *, filename=None):
        return self._upload("/backups", text, (optional(filename, str) or "").split("/")[-1] or "upload")

    # Redirects

    def download(self):
        """Follows one redirect to an absolute URL. The key stays with its own origin."""
        reply = self._http.send("GET", "/download")
        target = reply.headers.get("location", "")
        origin = re.match(ORIGIN, target)
        if origin and reply.status_code in (301, 302, 303, 307, 308):
            home = origin[0] == re.match(ORIGIN, self._http.base_url)[0]
            reply = self._http.send("GET", "", url=target, headers=None if home else {})
        return read(reply)
