import inspect
import re
from pathlib import Path

import pytest

import cave_sdk
import cave_sdk.behavior

ROOT = Path(__file__).parents[2]
SYNC_CLASSES = [name.removeprefix("Async") for name in cave_sdk.__all__ if name.startswith("Async")]


def test_the_export_list() -> None:
    public = [
        name for name, value in vars(cave_sdk).items() if not (name[0] == "_" or inspect.ismodule(value))
    ]
    assert cave_sdk.__all__ == sorted(public)


@pytest.mark.parametrize("name", SYNC_CLASSES)
def test_sync_and_async_take_the_same_arguments(name: str) -> None:
    def methods(cls: type) -> dict[str, object]:
        return {
            name: [(p.name, p.kind, p.default) for p in inspect.signature(method).parameters.values()]
            for name, method in inspect.getmembers(cls, inspect.isfunction)
            if name == "__init__" or not name.startswith("_")
        }

    assert methods(getattr(cave_sdk, name)) == methods(getattr(cave_sdk, f"Async{name}"))


def test_both_sdks_have_the_same_files() -> None:
    python = {file.stem.strip("_") for file in (ROOT / "sdk_python/cave_sdk").glob("*.py")}
    typescript = {file.stem.replace("-", "_") for file in (ROOT / "sdk_ts/src").glob("*.ts")}
    assert python - {"init"} == typescript - {"index"}


def test_both_sdks_have_the_same_errors() -> None:
    source = (ROOT / "sdk_ts/src/errors.ts").read_text(encoding="utf-8")
    errors = [getattr(cave_sdk, name) for name in cave_sdk.__all__ if name.endswith("Error")]
    declared = re.findall(r'class (\w+) extends \w+ \{\s+[\w :]+ = "(\w+)"', source)
    assert dict(declared) == {error.__name__: error.code for error in errors}


def test_the_engine_has_the_same_exports_in_both_sdks() -> None:
    source = (ROOT / "sdk_ts/src/behavior/index.ts").read_text(encoding="utf-8")
    exported = ", ".join(re.findall(r"^export \{ (.*) \}", source, re.MULTILINE)).split(", ")
    assert cave_sdk.behavior.__all__ == [name for name in exported if not name.startswith("type ")]
