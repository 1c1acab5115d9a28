"""Media types, and their parameters."""

import re

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_JSON = re.compile(r"(application|text)/(x-)?json|[^/]+/[^/]+\+json")
_PARAMETER = re.compile(r';[ \t]*([^=; \t]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^; \t]*))')
_ENCODINGS = {
    "iso-8859-1": "latin-1",
    "latin1": "latin-1",
    "utf-16": "utf-16-le",
    "utf-16be": "utf-16-be",
    "utf-16le": "utf-16-le",
}


def media_type(text: str) -> str:
    """Without its parameters."""
    return text.split(";")[0].strip(" \t").lower()


def is_json(text: str) -> bool:
    return _JSON.fullmatch(media_type(text)) is not None


def variant(text: str) -> dict[str, str]:
    """The parameters that tell one form of a type from another, such as `version`."""
    return {name: value for name, value in _parameters(text).items() if name != "charset"}


def as_sent(text: str) -> str:
    """A declared type as a request names it. The engine sends UTF-8, whatever charset is declared."""
    kept = [
        "charset=utf-8" if found[1].lower() == "charset" and _charset(text) != "utf-8" else found[0][1:]
        for found in _PARAMETER.finditer(text)
    ]
    return "; ".join([media_type(text), *(each.strip(" \t") for each in kept)])


def decoded(body: bytes, content_type: str) -> str | None:
    """None if it is text in neither UTF-8 nor its charset. Many a service says Latin-1 and sends UTF-8."""
    named = _ENCODINGS.get(_charset(content_type), "utf-8")
    if named.startswith("utf-16") and body[:2] == b"\xfe\xff":
        named = "utf-16-be"
    for encoding in (named,) if named.startswith("utf-16") else ("utf-8", named):
        try:
            text = body.decode(encoding)
        except UnicodeDecodeError:
            continue
        return text.removeprefix("\ufeff") if encoding.startswith("utf-16") else text
    return None


def _charset(text: str) -> str:
    return _parameters(text).get("charset", "").lower()


def _parameters(text: str) -> dict[str, str]:
    return {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(text)}
