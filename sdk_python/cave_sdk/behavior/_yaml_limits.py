"""What yaml12 lets through: it keeps the last of two equal keys, and copies every alias as it parses."""

import math
import re
from dataclasses import dataclass

import yaml

MAX_ALIASED = 1_000_000
TOO_MANY_ALIASES = "has YAML aliases that expand to more than 1,000,000 values"


@dataclass
class _Node:
    size: float = 1
    """One for each value, and one more for every 64 characters of a string."""
    text: str | None = None
    keys: set[str] | None = None
    members: int = 0
    open: bool = False


def yaml_fault(text: str, max_depth: int) -> str | None:
    """The end of a sentence about the text, if it must be refused."""
    stack, anchors = [_Node()], dict[str, _Node]()
    size = 0.0
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                node = stack.pop()
                node.open = False
                stack[-1].size += node.size
                continue
            if isinstance(event, yaml.AliasEvent):
                node = anchors.get(event.anchor or "", _Node())
                size += math.inf if node.open else node.size
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
                node = _node(event)
                size += node.size
                if event.anchor:
                    anchors[event.anchor] = node
            else:
                continue
            if size > len(text) + MAX_ALIASED:
                return TOO_MANY_ALIASES
            parent = stack[-1]
            if parent.keys is not None and parent.members % 2 == 0 and node.text is not None:
                if node.text in parent.keys and event.start_mark:
                    return f"repeats a key at line {event.start_mark.line + 1}"
                parent.keys.add(node.text)
            parent.members += 1
            if not node.open:
                parent.size += node.size
            elif len(stack) > max_depth:
                return "is nested too deeply"
            else:
                stack.append(node)
    except yaml.YAMLError as error:
        # PyYAML reads YAML 1.1, so yaml12 judges the syntax, unless there may be aliases left uncounted.
        if _names("&", text) & _names("*", text):
            mark = getattr(error, "problem_mark", None)
            return "is not valid YAML" + (
                f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            )
    return None


def _names(sign: str, text: str) -> set[str]:
    """The start of all that could be an anchor's or an alias's name, in strings and comments too."""
    return set(re.findall(rf"[{sign}](?=([^ \t\r\n,\[\]{{}}\0\ufeff]{{1,32}}))", text))


def _node(event: yaml.ScalarEvent | yaml.CollectionStartEvent) -> _Node:
    if isinstance(event, yaml.ScalarEvent):
        return _Node(1 + len(event.value) // 64, event.value)
    return _Node(keys=set() if isinstance(event, yaml.MappingStartEvent) else None, open=True)
