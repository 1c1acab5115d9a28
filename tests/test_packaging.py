"""Builds the packages, and uses them as a newcomer would: in new environments outside the checkout."""

import email
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
# Each of these would lead a child back to the checkout, or change what it prints.
OUTSIDE = re.compile(r"PYTHONPATH|NODE_PATH|VIRTUAL_ENV|GITHUB_.*|GIT_(DIR|WORK_TREE|INDEX_FILE)")

CONSUMER = """
import { Cave, CaveError, type Compression } from "cave-sdk";
import { BehaviorEngine, DescriptionError } from "cave-sdk/behavior";

const cave = new Cave({ apiKey: "fake-key", baseUrl: "http://gateway.test", agent: "packaging" });
export const compress = (): Promise<Compression> => cave.compress("text");
// @ts-expect-error: a key is a string
export const wrongKey = () => new Cave({ apiKey: 1, baseUrl: "http://gateway.test", agent: "packaging" });
// @ts-expect-error: a plan is no number
export const wrongPlan = (engine: BehaviorEngine): number => engine.plan({});

try {
  new BehaviorEngine({});
} catch (error) {
  console.log(error instanceof DescriptionError, error instanceof CaveError);
}
"""


def run(program, *args, cwd, code=0):
    done = subprocess.run(
        [shutil.which(program) or program, *args],
        cwd=cwd,
        env={name: value for name, value in os.environ.items() if not OUTSIDE.fullmatch(name)},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """What a clone would hold if the working tree were committed."""
    folder = tmp_path_factory.mktemp("source")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    for name in names:
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Given no target, `build` makes the sdist, and then the wheel from that sdist."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=source)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture
def git_url(source, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(source, repository)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*settings, "commit", "--no-verify", "-m", "Snapshot"]):
        run("git", *words, cwd=repository)
    return f"git+{repository.as_uri()}"


def test_the_wheel_holds_all_of_the_harness_and_nothing_else(source, wheel):
    harness = source / "harness"
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {path.relative_to(harness).as_posix() for path in harness.rglob("*") if path.is_file()}
    assert held >= {
        "sdk_parity/py.typed",
        "sdk_parity/runners/node/main.mjs",
        "sdk_parity/runners/python/start.py",
        "sdk_parity/scaffold/templates/parity.toml",
        "sdk_parity/schemas/contract.schema.json",
        "sdk_parity/schemas/runner.schema.json",
    }


def test_the_wheel_does_not_depend_on_the_gateway_sdk(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    [metadata] = [content for name, content in files.items() if name.endswith(".dist-info/METADATA")]
    required = email.message_from_bytes(metadata).get_all("Requires-Dist")
    assert required
    assert [each for each in required if "cave" in each.lower()] == []
    code = {name: content for name, content in files.items() if name.startswith("sdk_parity/")}
    assert [name for name, content in code.items() if re.search(rb"cave[-_]sdk", content)] == []


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_a_new_install_is_green_until_a_change_is_planted(origin, request, tmp_path):
    scripts, project = tmp_path / "new env" / SCRIPTS, tmp_path / "my project"
    project.mkdir()
    run(sys.executable, "-m", "venv", "--without-pip", scripts.parent, cwd=tmp_path)
    pip = ["-m", "pip", "--python", scripts.parent]
    run(sys.executable, *pip, "install", "--no-compile", request.getfixturevalue(origin), cwd=tmp_path)
    parity = scripts / "parity"

    run(parity, "init", cwd=project)
    assert run(parity, "check", cwd=project).endswith(" 1 passed\n")

    adapter = project / "parity" / "adapter.mjs"
    adapter.write_text(adapter.read_text("utf-8").replace("/users", "/people"), encoding="utf-8")
    assert "/people" in run(parity, "check", "--json", "report.json", cwd=project, code=1)
    [case] = json.loads((project / "report.json").read_bytes())["cases"]
    statuses = {sdk: verdict["status"] for sdk, verdict in case["verdicts"].items()}
    assert statuses == {"python-stand-in": "pass", "typescript-stand-in": "fail"}


def test_the_packed_typescript_sdk_works_from_esm_with_its_types(source, tmp_path):
    package, project = tmp_path / "sdk_ts", tmp_path / "project"
    shutil.copytree(source / "sdk_ts", package)
    project.mkdir()
    npm = ["npm", "--prefer-offline", "--no-audit", "--no-fund"]
    run(*npm, "pack", "--pack-destination", tmp_path, cwd=package)
    [tarball] = tmp_path.glob("*.tgz")
    (project / "package.json").write_text('{"private": true, "type": "module"}', encoding="utf-8")
    (project / "main.ts").write_text(CONSUMER, encoding="utf-8")
    run(*npm, "install", tarball, cwd=project)

    # Without skipLibCheck, so that a declaration which needs one of the SDK's development packages fails.
    tsc = package / "node_modules" / "typescript" / "bin" / "tsc"
    run("node", tsc, "--strict", "--module", "nodenext", "--target", "es2023", "main.ts", cwd=project)
    assert run("node", "main.js", cwd=project) == "true true\n"
    assert "probe" in run("npx", "--no", "--", "cave-behavior", "--help", cwd=project)
