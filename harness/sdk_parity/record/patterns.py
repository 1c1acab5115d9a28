"""The narrowest matcher for a text that changes from run to run."""

import re
from collections.abc import Sequence

from ..model.names import snake
from ..model.values import Matcher
from .samples import Samples, Unlike
from .times import is_time

# Shapes whose parts look fixed over a few runs and are not, such as the year of a date.
_SHAPES = (
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?",
    r"\d{4}-\d\d-\d\d",
    r"\d\d:\d\d:\d\d(?:\.\d+)?",
    r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4}",
    r"\d{8}T\d{6}Z",
)
_TOKEN = re.compile(f"({'|'.join(_SHAPES)}|[A-Za-z0-9]+)")
_DIGITS = ("[0-9]", "[0-9a-f]", "[0-9A-F]", "[0-9a-z]", "[0-9A-Z]")
"""The classes in which a number may be written."""
_CLASSES = (*_DIGITS, "[0-9A-Za-z]", "[0-9A-Za-z_-]", "[0-9A-Za-z+/=]", "[0-9A-Za-z_=-]")
_ENOUGH_CHARACTERS = 440
"""Among fewer, base64 lacks its two signs more often than once in a million."""
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_LOOSE_LENGTH = re.compile(r"\]\{\d+,\d+\}")
_SIGNED = re.compile(r"signature|(^|[_-])sig(n|$)|hmac|digest|hash|checksum|authorization")
_TRACING = re.compile(r"traceparent|(^|-)b3(-|$)|-trace$|^(trace|span)_?id$")
# What may stand around a random id and say only who made it, as in stripe-node-retry-….
_LABELS = re.compile(r"(|0\.|[A-Za-z]{2}[\w.:/-]*)\n(=*|[_.:-][A-Za-z][\w.-]*)")
_SCHEME = re.compile(r"(?i)([a-z]{2,12}|[a-z0-9-]{0,12}(hmac|sha\d+)[a-z0-9-]{0,12}) ")


def escape(text: str) -> str:
    """Like `re.escape`, but it leaves what needs no escape readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def is_signature(name: str) -> bool:
    return _SIGNED.search(snake(name).lower()) is not None


def steady_words(texts: Sequence[str]) -> frozenset[str]:
    """The words that every one of the texts has."""
    return frozenset.intersection(*(frozenset(_TOKEN.findall(text)) for text in texts))


def text_matcher(samples: Samples, name: str, *, header: bool) -> tuple[Matcher, bool]:
    """Also whether more runs could narrow it. In a header, each SDK may spell a random id its own way."""
    is_read = is_signature(name) or _TRACING.search(snake(name).lower()) is not None
    if is_read:
        _require_one_encoding(samples)
    pattern = _by_token(samples) or _by_parts(samples, own_spelling=header and not is_read)
    return Matcher("$regex", pattern), _LOOSE_LENGTH.search(pattern) is not None


def secret_matcher(samples: Samples, name: str) -> Matcher:
    """For a credential. It holds nothing of the value but a scheme, which is no secret."""
    starts = [_shared_start(texts) for texts in samples]
    schemes = {start[: start.find(" ") + 1] for start in starts}
    if len(schemes) > 1:
        raise Unlike("the SDKs use different schemes")
    (scheme,) = schemes
    if not name.lower().endswith("authorization") or not _SCHEME.fullmatch(scheme):
        return Matcher("$type", "string")
    shortest = min(len(text) for texts in samples for text in texts) - len(scheme)
    return Matcher("$regex", f"{escape(scheme)}.{{{shortest * 3 // 4},}}")


def _require_one_encoding(samples: Samples) -> None:
    """For a value that the server takes apart or works out again, and so has one spelling."""
    lengths = [{len(text) for text in texts} for texts in samples]
    fixed = {min(each) for each in lengths if len(each) == 1}
    alphabets = {each for texts in samples if (each := _class_of(texts)) in _DIGITS}
    if len(fixed) > 1 or (alphabets and len(set(map(_class_of, samples))) > 1):
        raise Unlike("the SDKs give it different lengths or encodings")


def _by_token(samples: Samples) -> str | None:
    """A pattern for texts that have the same punctuation, and differ in some of the words between."""
    split = [[_TOKEN.split(text) for text in texts] for texts in samples]
    if len({tuple(pieces[::2]) for each in split for pieces in each}) > 1:
        return None
    pattern = []
    for index in range(len(split[0][0])):
        columns = [sorted({pieces[index] for pieces in each}) for each in split]
        words = sorted(set().union(*columns))
        if len(words) == 1:
            pattern.append(escape(words[0]))
        elif any(len(column) == 1 for column in columns):
            return None
        else:
            pattern.append(_word_of(columns))
    return "".join(pattern)


def _word_of(columns: Sequence[Sequence[str]]) -> str:
    """Where each SDK has a fixed form of its own, one run of characters for all would fit nearly anything."""
    shapes = [
        next((s for s in _SHAPES if all(re.fullmatch(s, word) for word in each)), None) for each in columns
    ]
    lengths = {frozenset(map(len, each)) for each in columns}
    if not any(shapes) and (len(lengths) == 1 or max(map(len, lengths)) > 1):
        return _run_of(columns)
    own = list(dict.fromkeys(shape or _run_of([each]) for shape, each in zip(shapes, columns, strict=True)))
    return own[0] if len(own) == 1 else f"(?:{'|'.join(own)})"


def _by_parts(samples: Samples, *, own_spelling: bool) -> str:
    """For texts that no one run of words fits: what stays fixed in them must still say the same."""
    ends = set(map(_ends, samples))
    own = [_by_token([texts]) for texts in samples]
    if own_spelling:
        alike = len(ends) == 1 or all(_LABELS.fullmatch("\n".join(each)) for each in ends)
    else:
        alike = len(ends) == 1 and not all(own)
    alike = alike and len({steady_words(_middles(texts, _ends(texts))) for texts in samples}) == 1
    if own_spelling and (alike or all(map(_is_bare_time, samples))):
        return "|".join(dict.fromkeys(each or _by_ends([t]) for each, t in zip(own, samples, strict=True)))
    if not alike:
        raise Unlike("the SDKs differ in more than the part that varies")
    return _by_ends(samples)


def _is_bare_time(texts: Sequence[str]) -> bool:
    """Its offset may be spelled Z or +00:00."""
    return (
        is_time(texts) and not _ends(texts)[0] and re.fullmatch(r"Z?|[+-][\d:]+", _ends(texts)[1]) is not None
    )


def _shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:index] for index, letter in enumerate(first) if letter != last[index]), first)


def _ends(texts: Sequence[str]) -> tuple[str, str]:
    """What all texts start and end with, less any part of a word."""
    start = len(_shared_start(texts))
    spans = [(len(text), match.span()) for text in texts for match in _TOKEN.finditer(text)]
    start = min([start, *(low for _, (low, high) in spans if low < start < high)])
    end = len(_shared_start([text[start:][::-1] for text in texts]))
    end = min([end, *(size - high for size, (low, high) in spans if low < size - end < high)])
    return texts[0][:start], texts[0][len(texts[0]) - end :]


def _middles(texts: Sequence[str], ends: tuple[str, str]) -> list[str]:
    return [text[len(ends[0]) : len(text) - len(ends[1])] for text in texts]


def _by_ends(samples: Samples) -> str:
    start, end = ends = _ends([text for texts in samples for text in texts])
    return escape(start) + _run_of([sorted(set(_middles(texts, ends))) for texts in samples]) + escape(end)


def _class_of(words: Sequence[str]) -> str:
    joined = "".join(words)
    return next((each for each in _CLASSES if re.fullmatch(f"{each}*", joined)), r"[\s\S]")


def _run_of(columns: Sequence[Sequence[str]]) -> str:
    """`columns` has the different words of each SDK."""
    words = [word for column in columns for word in column]
    characters, lengths = _class_of(words), {len(word) for word in words}
    if characters == "[0-9A-Za-z]" and sum(map(len, words)) < _ENOUGH_CHARACTERS:
        characters = "[0-9A-Za-z+/_-]"
    length = max(lengths)
    count = characters == "[0-9]" and length < 10 and not any(word.startswith("0") for word in words)
    if len(lengths) > 1 or count:
        return characters + ("+" if min(lengths) else "*")
    # Until a random number has been seen with a leading zero, it may be one that is not padded.
    firsts = [{word[0] for word in column} for column in columns]
    if characters in _DIGITS and any("0" not in each and len(each) > 2 for each in firsts):
        return f"{characters}{{{max(1, length - 6)},{length + 1}}}"
    return f"{characters}{{{length}}}"
