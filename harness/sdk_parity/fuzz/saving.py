"""Writes findings as operations that `parity record` can complete."""

import itertools
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ..contract.document import Document
from ..contract.editor import Editor, locked, replace_file
from ..driver.replies import NO_REPLY_LEFT
from ..gate import Gate
from ..model import jsontext
from ..model.case import NOW_MS
from ..model.errors import SetupError
from ..model.values import written
from .changes import with_replies
from .findings import Finding


def named_operations(findings: list[Finding], taken: set[str]) -> list[dict[str, Any]]:
    operations = []
    for finding in findings:
        names = (f"{finding.seed.name}_fuzz_{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        words = "; ".join(f"{where}: {label}" for where, label in finding.changes) or "unchanged"
        description = f"{words}. The SDKs differed at {finding.at}."
        operations.append({"name": name, "description": description} | finding.operation | {"name": name})
    return operations


def save_findings(gate: Gate, findings: list[Finding], path: Path) -> int:
    """Adds to the file, if there is one, the findings that it does not hold. Gives their number."""
    with locked(path):
        return _save(gate, findings, path)


def _save(gate: Gate, findings: list[Finding], path: Path) -> int:
    document = Document(path) if path.exists() else None
    old = document.value if document else _new_contract(gate, findings)
    if not isinstance(old, dict) or not isinstance(old.get("operations"), list):
        raise SetupError(f'{path} is not a contract with a list of "operations", so nothing was saved in it.')
    present = [each for each in old["operations"] if isinstance(each, dict)]
    taken = {str(each.get("name")) for each in present} | set(gate.contract.names)
    seen = set(map(_essence, present))
    added = []
    for finding, operation in zip(findings, named_operations(findings, taken), strict=True):
        operation = _standing_alone(_with_enough_replies(operation, finding), finding, old, path)
        if _essence(operation) not in seen:
            added.append(operation)
    new = old | {"operations": [*old["operations"], *added]}
    if document and added:
        editor = Editor(document)
        editor.change(document.span(["operations"]), old["operations"], new["operations"])
        editor.save()
    elif added:
        replace_file(path, (jsontext.pretty(new) + "\n").encode())
    return len(added)


def _with_enough_replies(operation: dict[str, Any], finding: Finding) -> dict[str, Any]:
    """Whichever SDK the others are made to follow, it has its replies. `record` drops those left over."""
    case = finding.case
    requests = max(len(each["wire"]) for each in finding.observed.values())
    in_order = not any(reply.when for reply in case.replies)
    if case.service or not in_order or not requests or case.reply_at(requests - 1) is not None:
        return operation
    # A difference in what is made of a reply needs the very reply that the SDKs got.
    ordinary = finding.at.startswith("/wire") and finding.seed.replies
    reply = finding.seed.replies[-1] if ordinary else NO_REPLY_LEFT
    return with_replies(operation, [*case.replies, reply._replace(repeat=requests - case.scripted)])


def _essence(operation: dict[str, Any]) -> str:
    left_out = ("name", "description", "expect", "known", "finding")
    return jsontext.dumps({key: operation[key] for key in sorted(operation) if key not in left_out})


def _new_contract(gate: Gate, findings: list[Finding]) -> dict[str, Any]:
    """A file that runs alone, or as one more file of the contract."""
    configs = [written(finding.seed.config) for finding in findings] or [{}]
    shared = {
        key: value for key, value in configs[0].items() if all(each.get(key) == value for each in configs)
    }
    contract: dict[str, Any] = {"version": 1, "config": shared}
    files = dict(zip(gate.contract.documents, gate.contract.data, strict=True))
    for key in ("ignore_headers", "opaque"):
        lists = [
            (gate.contract.data[0] | files[finding.seed.scope.file]).get(key, ()) for finding in findings
        ]
        if names := list(dict.fromkeys(name for each in lists for name in each)):
            contract[key] = names
    return contract | {"operations": []}


def _standing_alone(
    operation: dict[str, Any], finding: Finding, top: dict[str, Any], path: Path
) -> dict[str, Any]:
    """With what the case took from the top of its own file, where that of this file says otherwise."""
    operation, shared = dict(operation), top.get("config", {})
    config = written(finding.seed.config) | operation.pop("config", {})
    if own := {key: value for key, value in config.items() if key not in shared or shared[key] != value}:
        operation["config"] = own
    if finding.seed.now_ms != NOW_MS or "now" in top:
        now = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=finding.seed.now_ms)
        operation["now"] = now.isoformat(timespec="milliseconds")
    if service := finding.seed.service:
        operation["service"] = f"{_seen_from(path.absolute().parent, service.path)}:{service.factory}"
    return operation


def _seen_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # No relative path leads to another Windows drive.
        return file.absolute().as_posix()
