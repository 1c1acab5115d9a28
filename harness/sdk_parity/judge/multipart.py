"""Splits a multipart body into its parts."""

import re
from email.message import Message
from email.parser import HeaderParser
from email.utils import collapse_rfc2231_value
from typing import NamedTuple

from .codings import Unreadable
from .headers import joined

_BACKSLASH = "\0\0backslash\0"


class Part(NamedTuple):
    name: str
    filename: str | None
    headers: dict[str, str]
    """Without a `content-disposition` that only makes it a field of a form."""
    content: bytes


def split_parts(content: bytes, content_type: str) -> list[Part]:
    # Python's own parsers will not do: `email` reads on into a part, and `python-multipart` takes only forms.
    outer = Message()
    outer["content-type"] = content_type
    if not (boundary := outer.get_boundary()):
        raise Unreadable("not multipart: the content-type has no boundary")
    delimiter = b"--" + boundary.encode(errors="replace")
    # MIME libraries end lines with LF alone, and the servers for them take that. Those for forms do not.
    bare = outer.get_content_type() != "multipart/form-data" and delimiter + b"\n" in content
    newline = b"\n" if bare else b"\r\n"
    inside, closing, _ = (newline + content).partition(newline + delimiter + b"--")
    if not closing:
        raise Unreadable("the multipart body has no closing boundary")
    preamble, *sections = re.split(re.escape(newline + delimiter) + rb"[ \t]*(?=%s)" % newline, inside)
    if delimiter in preamble:
        raise Unreadable("not valid multipart")
    return [_part(section, newline) for section in sections]


def _part(section: bytes, newline: bytes) -> Part:
    head, gap, content = section.partition(newline * 2)
    message = HeaderParser().parsestr(head.removeprefix(newline).decode(errors="backslashreplace"))
    if not gap or message.defects or message.get_payload():
        raise Unreadable("not valid multipart")
    headers = joined(message.items())
    if message.get_content_disposition() == "form-data":
        del headers["content-disposition"]
    if disposition := message["content-disposition"]:
        # After an escaped backslash, email takes the closing quote for an escaped one. A stand-in hides it.
        message.replace_header("content-disposition", disposition.replace("\\\\", _BACKSLASH))
    return Part(_parameter(message, "name") or "", _parameter(message, "filename"), headers, content)


def _parameter(message: Message, name: str) -> str | None:
    value = message.get_param(name, header="content-disposition")
    text = collapse_rfc2231_value(value) if isinstance(value, tuple) else value
    return text and text.replace(_BACKSLASH, "\\")
