"""Every mutant of a source file, by the same rules over the syntax trees of both languages."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_javascript
import tree_sitter_python
from tree_sitter import Language, Node, Parser

_PARSERS = {
    ".py": Parser(Language(tree_sitter_python.language())),
    ".js": Parser(Language(tree_sitter_javascript.language())),
}
_SWAPS = [
    ("<", "<="),
    (">", ">="),
    ("==", "!="),
    ("===", "!=="),
    ("is", "is not"),
    ("in", "not in"),
    ("and", "or"),
    ("&&", "||"),
    ("True", "False"),
    ("true", "false"),
]
_SWAPPED = dict(_SWAPS) | {right: left for left, right in _SWAPS}
_OPERATIONS = {"comparison_operator", "boolean_operator", "binary_expression"}
_CALLS = {"call", "call_expression", "new_expression"}
_FUNCTIONS = {"function_definition", "function_declaration", "method_definition"}
_FIELDS = {"pair", "shorthand_property_identifier", "keyword_argument"}
_NOT_CODE = {"comment", "type", "decorator", "import_statement", "import_from_statement", "export_clause"}
_WORDING_FUNCTIONS = {"describe", "refusal", "__repr__"}
_WORDING_CALL = re.compile("refusal|#?_?bad_?response|connection_?failed|debug", re.IGNORECASE)
_DECLARING = {"assignment", "class_definition", "decorated_definition"}
_DECLARATION = re.compile(
    r"__all__|@overload|\w+ = (TypeVar\(|Literal\[)|class \w+\([^)]*(TypedDict|Protocol)"
)
_ABSENT = re.compile(r"\bis None$|^(check\.)?isAbsent\(")

# A kind, the bytes to replace, and what replaces them.
_Edit = tuple[str, int, int, str]


@dataclass(frozen=True)
class Mutant:
    """`name` has no line number in it, so that an edit elsewhere in the file leaves it the same."""

    name: str
    kind: str
    file: Path
    line: int
    source: bytes


def mutants_of(files: Sequence[Path]) -> Iterator[Mutant]:
    trees = {file: _PARSERS[file.suffix].parse(file.read_bytes()).root_node for file in files}
    labels = dict(label for tree in trees.values() for label in _label_positions(tree))
    for file, tree in trees.items():
        source, seen = file.read_bytes(), Counter[str]()
        places = set()
        for node in _code(tree):
            for kind, start, end, new in _edits(node, file.suffix == ".py", labels):
                mutated = source[:start] + new.encode() + source[end:]
                if mutated in places:
                    continue
                places.add(mutated)
                before = source[source.rfind(b"\n", 0, start) + 1 : start].decode().lstrip()
                after = source[end:].partition(b"\n")[0].decode()
                old = source[start:end].decode().partition("\n")[0]
                name = f"{file.name} {_scope(node)}: {before}[-{old}-]{{+{' '.join(new.split())}+}}{after}"
                seen[name] += 1
                name += f" #{seen[name]}" if seen[name] > 1 else ""
                yield Mutant(name, kind, file, source.count(b"\n", 0, start) + 1, mutated)


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _part(node: Node, field: str) -> str:
    return _text(node.child_by_field_name(field))


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _scope(node: Node) -> str:
    owners = [
        each
        for each in (node, *_ancestors(node))
        if re.search("^class_de", each.type) or each.type in _FUNCTIONS
    ]
    return ".".join(_part(each, "name") for each in reversed(owners)) or "module"


def _callee(node: Node) -> str:
    return (_part(node, "function") or _part(node, "constructor")).rpartition(".")[2]


def _code(node: Node) -> Iterator[Node]:
    """Each node, parents first, less comments, imports, types and functions that word messages."""
    docstring = node.type == "expression_statement" and node.children[0].type == "string"
    wording = node.type in _FUNCTIONS and _part(node, "name") in _WORDING_FUNCTIONS
    declared = node.type in _DECLARING and _DECLARATION.match(_text(node))
    if not (node.type in _NOT_CODE or docstring or wording or declared or node.child_by_field_name("source")):
        yield node
        for child in node.named_children:
            yield from _code(child)


def _label_positions(node: Node) -> Iterator[tuple[str, int]]:
    """The SDKs' checks take a parameter `name`, which only words their refusal."""
    parameters = node.child_by_field_name("parameters")
    if parameters and node.type in _FUNCTIONS:
        names = [_text(each).partition(":")[0] for each in parameters.named_children]
        if "name" in names[1:] and names[0] != "self" and node.type != "method_definition":
            yield _part(node, "name"), names.index("name")
    for child in node.named_children:
        yield from _label_positions(child)


def _is_wording(node: Node, labels: Mapping[str, int]) -> bool:
    for inner in (node, *_ancestors(node)):
        if "message" in (_part(inner, "left"), _part(inner, "name")):
            return True
        if inner.parent and (call := inner.parent.parent) and call.type in _CALLS and inner.is_named:
            callee, position = _callee(call), inner.parent.named_children.index(inner)
            worded = 0 if callee.endswith("Error") else labels.get(callee)
            if position == worded or _WORDING_CALL.fullmatch(callee):
                return inner.parent == call.child_by_field_name("arguments")
    return False


def _replace(kind: str, node: Node, new: str) -> _Edit:
    return kind, node.start_byte, node.end_byte, new


def _edits(node: Node, python: bool, labels: Mapping[str, int]) -> Iterator[_Edit]:
    if _is_wording(node, labels):
        return
    if default := _default(node):
        absent = _text(default) in ("None", "null", "undefined")
        other = "0" if absent else _other_constant(default) or ("None" if python else "null")
        yield _replace("default", default, other)
    if constant := _other_constant(node):
        yield _replace("constant", node, constant)
    yield from _conditions(node, python)
    yield from _dropped_fields(node, python)
    yield from _methods(node, python)


def _other_constant(node: Node) -> str | None:
    text = _text(node)
    if node.type in ("true", "false"):
        return _SWAPPED[text]
    if node.type in ("integer", "float", "number"):
        return f"({text} + 1{'n' if text.endswith('n') else ''})"
    if node.type in ("string", "template_string", "regex"):
        end = text.rindex("/") if node.type == "regex" else len(text) - 1
        return f"{text[:end]}X{text[end:]}"
    return None


def _default(node: Node) -> Node | None:
    """What stands in for a value that was not given."""
    field = node.child_by_field_name
    if node.type in ("default_parameter", "typed_default_parameter"):
        return field("value")
    in_class = [each.type for each in _ancestors(node)][2:3] == ["class_definition"]
    if (node.type == "assignment" and in_class) or node.type.endswith("assignment_pattern"):
        return field("right")
    if _part(node, "operator") == "??":
        return field("right")
    if node.type == "conditional_expression" and _ABSENT.search(_text(node.named_children[1])):
        return node.named_children[0]
    if node.type == "ternary_expression" and _ABSENT.search(_part(node, "condition")):
        return field("consequence")
    if node.type in _CALLS and _callee(node) in ("get", "reply_string", "replyString"):
        arguments = field("arguments")
        return arguments.named_children[1] if arguments and arguments.named_child_count == 2 else None
    return None


def _conditions(node: Node, python: bool) -> Iterator[_Edit]:
    if node.type in _OPERATIONS:
        for operator in node.children:
            if not operator.is_named and operator.type in _SWAPPED and (python or operator.type != "in"):
                yield _replace("condition", operator, _SWAPPED[operator.type])
    test = node.named_children[1] if node.type == "conditional_expression" else None
    if test := test or node.child_by_field_name("condition"):
        yield _replace("condition", test, "False" if python else "(false)")


def _dropped_fields(node: Node, python: bool) -> Iterator[_Edit]:
    if node.type in _FIELDS:
        comma = node.next_sibling if _text(node.next_sibling) == "," else node
        yield "dropped field", node.start_byte, (comma or node).end_byte, ""
    elif node.type == "expression_statement" and re.match(r"(self|this)\.[a-z]\w* = ", _text(node)):
        yield _replace("dropped field", node, "pass" if python else ";")


def _is_public_method(node: Node) -> bool:
    if _text(node).startswith("@overload"):
        return False
    node = node.child_by_field_name("definition") or node
    name = _part(node, "name")
    return node.type in _FUNCTIONS and name[0].isalpha() and name != "constructor"


def _methods(node: Node, python: bool) -> Iterator[_Edit]:
    body = node.child_by_field_name("body")
    if not body or not node.type.startswith("class_de"):
        return
    methods = [each for each in body.named_children if _is_public_method(each)]
    for method in methods:
        yield _replace("removed method", method, "pass" if python else "")
    if methods:
        added = "def extra(self):\n        return 1\n\n    " if python else "extra() { return 1; }\n    "
        yield "added method", methods[0].start_byte, methods[0].start_byte, added
