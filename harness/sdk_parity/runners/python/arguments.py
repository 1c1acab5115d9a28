"""Turns the protocol's values into Python's."""

import binascii
import datetime
import io
import os
from typing import Any


class Upload(tuple[Any, ...]):
    """A file with a content type. Libraries take `(name, content, type)` or an open file: it is both."""

    def __new__(cls, name: str | None, content: bytes, content_type: str) -> "Upload":
        return super().__new__(cls, (name, content, content_type))

    def __init__(self, name: str | None, content: bytes, content_type: str) -> None:
        stream = io.BytesIO(content)
        self.name, self.content_type = name, content_type
        self.read, self.seek, self.tell = stream.read, stream.seek, stream.tell

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)


def _on_disk(name: str, content: bytes) -> io.BufferedReader:
    """The harness removes the temporary folder."""
    import tempfile

    path = os.path.join(tempfile.mkdtemp(), os.path.basename(name).replace("\0", "").rstrip(".") or "file")
    with open(path, "wb") as file:
        file.write(content)
    return open(path, "rb")


def _file(file: dict[str, str]) -> Any:
    content = file["text"].encode() if "text" in file else binascii.a2b_base64(file["base64"])
    if file.get("stream"):
        return _on_disk(file.get("name", ""), content)
    if "content_type" in file:
        return Upload(file.get("name"), content, file["content_type"])
    stream = io.BytesIO(content)
    if "name" in file:
        stream.name = file["name"]
    return stream


def _date(text: str) -> datetime.date:
    if len(text) == 10:
        return datetime.date.fromisoformat(text)
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))


_NATIVE: dict[str, Any] = {"$bytes": binascii.a2b_base64, "$date": _date, "$bigint": int, "$file": _file}


def decode(value: Any) -> Any:
    if type(value) is list:
        return [decode(item) for item in value]
    if type(value) is not dict:
        return value
    if len(value) == 1:
        ((word, operand),) = value.items()
        if word in _NATIVE:
            return _NATIVE[word](operand)
        if word == "$object":
            value = operand
    return {key: item if type(item) is str else decode(item) for key, item in value.items()}


def copied(value: Any) -> Any:
    """Only the containers are new, so that the copy stays equal unless one of them is changed."""
    if type(value) is list:
        return [copied(item) for item in value]
    return {key: copied(item) for key, item in value.items()} if type(value) is dict else value
