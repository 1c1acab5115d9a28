"""The narrowest matcher for an id: a text that changes from run to run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..model.values import Matcher, Value

Texts = Sequence[Sequence[str]]
"""For each SDK, one for each run."""

_UUIDS = (r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", r"[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}")
_DIGITS = ("[0-9]", "[0-9a-f]", "[0-9A-F]", "[0-9a-z]", "[0-9A-Z]")
"""The alphabets in which a number may be written."""
_ALPHABETS = (
    *_DIGITS,
    "[0-9A-Za-z]",
    "[0-9A-Za-z_-]",
    "[0-9A-Za-z+/=]",
    "[0-9A-Za-z_=-]",
    "[0-9A-Za-z+/_=-]",
)
_WORDS = (re.compile(f"({'|'.join(_UUIDS)}|[A-Za-z0-9]+)"), re.compile(r"([A-Za-z0-9+/_=-]+)"))
"""The second is for base64, whose signs part no words."""
_ENOUGH_CHARACTERS = 440
"""Among fewer, base64 lacks its two signs more often than once in a million."""
_LONGEST_NUMBER = 20
"""The digits of 64 bits. A longer id is made of bytes, and so has one length."""
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_SIGNED = re.compile(r"(?i)sign|hmac|digest|hash|checksum")
_SCHEME = re.compile(r"(?i)([a-z]{2,12}|[a-z0-9-]{0,12}(hmac|sha\d+)[a-z0-9-]{0,12}) ")


class Unlike(Exception):
    """The SDKs' values vary, and one matcher for all would hide a difference. The message names it."""


class _Shape(NamedTuple):
    fixed: tuple[str, ...]
    """What stands before, between and after the parts that vary."""
    parts: list[list[str]]
    """Each part's words, over the runs."""

    def pattern(self) -> str:
        return _joined(self.fixed, list(map(_pattern_of, self.parts)))


def escape(text: str) -> str:
    """Like `re.escape`, but it leaves what needs no escape readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def shows_its_shape(value: Value) -> bool:
    """Whether two runs are enough to write its matcher."""
    return (
        not isinstance(value, str) or re.fullmatch(rf"[A-Za-z_-]*(?:{'|'.join(_UUIDS)})", value) is not None
    )


def leading_id(value: Value) -> str:
    """The UUID that stands before the rest of a text, as a session's does before a count."""
    match = re.match(rf"(?:{'|'.join(_UUIDS)})(?=.)", str(value))
    return match[0] if match else ""


def text_matcher(texts: Texts, name: str, *, header: bool) -> Matcher:
    """In a header, each SDK may put a label of its own around a plain id, as in `acme-node-retry-…`."""
    words = _words_of(texts)
    shapes = [_shape(each, words) for each in texts]
    is_plain = all(len(shape.parts) == 1 for shape in shapes) and not _SIGNED.search(name)
    if len({shape.fixed for shape in shapes}) > 1:
        marks = {tuple(re.findall(r"\d+", " ".join(shape.fixed))) for shape in shapes}
        if not (header and is_plain and len(marks) == 1):
            raise Unlike("the SDKs differ in more than the part that varies")
        return Matcher("$regex", "|".join(dict.fromkeys(shape.pattern() for shape in shapes)))
    columns = zip(*(shape.parts for shape in shapes), strict=True)
    is_bare = is_plain and not re.search(r"\d", "".join(shapes[0].fixed))
    return Matcher("$regex", _joined(shapes[0].fixed, [_one_pattern(each, is_bare) for each in columns]))


def secret_matcher(texts: Texts, name: str) -> Matcher:
    """For a credential. It holds nothing of the value but a scheme, which is no secret."""
    for uuid in _UUIDS:
        if all(re.fullmatch(uuid, text) for each in texts for text in each):
            return Matcher("$regex", uuid)
    starts = [_shared_start(each) for each in texts]
    schemes = {start[: start.find(" ") + 1] for start in starts}
    if len(schemes) > 1:
        raise Unlike("the SDKs use different schemes")
    (scheme,) = schemes
    if not name.lower().endswith("authorization") or not _SCHEME.fullmatch(scheme):
        return Matcher("$type", "string")
    shortest = min(len(text) for each in texts for text in each) - len(scheme)
    return Matcher("$regex", f"{escape(scheme)}.{{{shortest * 3 // 4},}}")


def _shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:index] for index, letter in enumerate(first) if letter != last[index]), first)


def _joined(fixed: Sequence[str], patterns: Sequence[str]) -> str:
    return "".join(escape(text) + pattern for text, pattern in zip(fixed, [*patterns, ""], strict=True))


def _words_of(texts: Texts) -> re.Pattern[str]:
    """One way to part all SDKs' texts: by chance, one SDK's base64 may show none of its signs."""
    for words in _WORDS:
        if all(len({tuple(words.split(text)[::2]) for text in each}) == 1 for each in texts):
            return words
    raise Unlike("it varies, and has no steady shape")


def _shape(texts: Sequence[str], words: re.Pattern[str]) -> _Shape:
    rows = [words.split(text) for text in texts]
    fixed, parts = [""], []
    for column in map(sorted, map(set, zip(*rows, strict=True))):
        if len(column) == 1:
            fixed[-1] += column[0]
            continue
        start = _shared_start(column)
        label = "" if words is _WORDS[0] else start[: max(map(start.rfind, "+/_=-")) + 1]
        fixed[-1:] = fixed[-1] + label, ""
        parts.append([word.removeprefix(label) for word in column])
    return _Shape(tuple(fixed), parts)


def _one_pattern(columns: Sequence[Sequence[str]], is_bare: bool) -> str:
    """For one part in all SDKs. Beside other parts the server takes it apart, and it has one spelling."""
    own = list(dict.fromkeys(map(_pattern_of, columns)))
    lengths = {frozenset(map(len, words)) for words in columns}
    if len(own) == 1:
        return own[0]
    if len(lengths) == 1 or max(map(len, lengths)) > 1:
        return _run_of(columns)
    if not is_bare:
        raise Unlike("the SDKs give it different lengths or encodings")
    return f"(?:{'|'.join(own)})"


def _pattern_of(words: Sequence[str]) -> str:
    return next((each for each in _UUIDS if all(re.fullmatch(each, word) for word in words)), "") or _run_of(
        [words]
    )


def _run_of(columns: Sequence[Sequence[str]]) -> str:
    words = [word for column in columns for word in column]
    joined, lengths = "".join(words), set(map(len, words))
    alphabet = next(each for each in _ALPHABETS if re.fullmatch(f"{each}*", joined))
    if alphabet == "[0-9A-Za-z]" and len(joined) < _ENOUGH_CHARACTERS:
        alphabet = "[0-9A-Za-z+/_-]"
    length = max(lengths)
    is_count = alphabet == "[0-9]" and length < 10 and not any(word.startswith("0") for word in words)
    if len(lengths) > 1 or is_count:
        return alphabet + ("+" if min(lengths) else "*")
    # Until a random number has been seen with a leading zero, it may be one that is not padded.
    firsts = [{word[0] for word in column} for column in columns]
    if (
        alphabet in _DIGITS
        and length <= _LONGEST_NUMBER
        and any("0" not in each and len(each) > 2 for each in firsts)
    ):
        return f"{alphabet}{{{max(1, length - 6)},{length + 1}}}"
    return f"{alphabet}{{{length}}}"
