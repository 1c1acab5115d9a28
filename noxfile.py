"""Every job of this repository. `nox` runs all that CI runs; `nox -s parity` is the release gate."""

import hashlib
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "venv"
nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

ROOT = Path(__file__).parent
PACKAGES = ("-e", ".", "-e", "sdk_python")
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
COMPRESSION = PROJECT["project"]["optional-dependencies"]["compression"]
DEV = [*nox.project.dependency_groups(PROJECT, "dev"), *COMPRESSION]


def fingerprint(*parts: str | Path) -> str:
    contents = [part.read_bytes() if isinstance(part, Path) else part.encode() for part in parts]
    return hashlib.sha256(b"\0".join([str(ROOT).encode(), *contents])).hexdigest()


def install(session: nox.Session, *requirements: str) -> None:
    """Skips pip when nothing that it reads has changed: a run with nothing to do still costs it seconds."""
    lists = [ROOT / each for each in requirements if each.endswith(".txt")]
    inputs = fingerprint(*requirements, *lists, ROOT / "pyproject.toml", ROOT / "sdk_python/pyproject.toml")
    stamp = Path(session.virtualenv.location) / "installed"
    if not stamp.is_file() or stamp.read_text() != inputs:
        session.install(*requirements)
        stamp.write_text(inputs)


def require_node(session: nox.Session) -> None:
    for program in ("node", "npm"):
        if shutil.which(program) is None:
            session.error(f"Node.js 20 or newer is needed, and `{program}` is not on PATH")


def npm_install(session: nox.Session, folder: str) -> None:
    require_node(session)
    inputs = fingerprint(ROOT / folder / "package.json", ROOT / folder / "package-lock.json")
    stamp = ROOT / folder / "node_modules" / ".installed"
    if not stamp.is_file() or stamp.read_text() != inputs:
        with session.chdir(folder):
            session.run("npm", "ci", "--include=dev", external=True, silent=True)
        stamp.write_text(inputs)


def build_typescript(session: nox.Session) -> None:
    require_node(session)
    session.run("node", "sdk_ts/scripts/build.js", external=True)


@nox.session
def parity(session: nox.Session) -> None:
    """The release gate: the contract, the surfaces and the sweep. With arguments, `parity check` alone."""
    require_node(session)
    install(session, *PACKAGES)
    session.run("parity", "check", *session.posargs)
    if not session.posargs:
        session.run("parity", "surface")
        session.run("parity", "fuzz")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests of the harness and of both SDKs."""
    npm_install(session, ".")
    install(session, *PACKAGES, *DEV)
    build_typescript(session)
    session.run("pytest", *(session.posargs or ["-n", "auto"]))
    if not session.posargs:
        with session.chdir("sdk_ts"):
            session.run("npm", "test", external=True)


@nox.session
def lowest(session: nox.Session) -> None:
    """The harness's tests, on the lowest version of each dependency that it declares."""
    declared = [*PROJECT["project"]["dependencies"], *COMPRESSION]
    floors = [requirement.replace(">=", "==") for requirement in declared]
    npm_install(session, ".")
    install(session, "-e", ".", *floors, *DEV)
    session.run("pytest", "tests/harness", *(session.posargs or ["-n", "auto"]))


@nox.session
def examples(session: nox.Session) -> None:
    """The published openai, stripe and ollama SDKs, and the Ruby pair, against their contracts."""
    npm_install(session, "examples")
    install(session, "-e", ".", "pytest", "-r", "examples/requirements.txt")
    session.run("pytest", "examples/test_examples.py", "examples/test_ruby.py", *session.posargs)


@nox.session
def demo(session: nox.Session) -> None:
    """The behavior engine against the healthy shop and each of its defects."""
    install(session, "-e", "sdk_python")
    session.run("python", "examples/shop/demo.py")


@nox.session
def kinto(session: nox.Session) -> None:
    """A drafted model against Kinto from PyPI, alone and behind stale caches."""
    install(session, "-e", "sdk_python", "-r", "examples/kinto/requirements.txt")
    session.run("python", "examples/kinto/walkthrough.py")


@nox.session(default=False)
def bench_kinto(session: nox.Session) -> None:
    """The drafted model beside Schemathesis, on Kinto behind stale caches."""
    install(session, "-e", "sdk_python", "-r", "benchmarks/kinto/requirements.txt")
    example = {"PYTHONPATH": str(ROOT / "examples/kinto")}
    session.run("python", "benchmarks/kinto/stale_caches.py", *session.posargs, env=example)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """The gate beside a tuned hand-written one, and the cost of every other job."""
    install(session, *PACKAGES, "pytest")
    build_typescript(session)
    session.run("python", "benchmarks/gate/timing.py", *session.posargs)
    if not session.posargs:
        session.run("python", "benchmarks/gate/sdk_costs.py")


@nox.session(default=False)
def bench_shrinking(session: nox.Session) -> None:
    """The behavior engine beside fast-check, on each defect of the shop."""
    npm_install(session, "benchmarks/shrinking")
    install(session, "-e", "sdk_python")
    shop = {"PYTHONPATH": str(ROOT / "examples/shop")}
    session.run("python", "benchmarks/shrinking/compare.py", *session.posargs, env=shop)


@nox.session(default=False)
def bench_mutants(session: nox.Session) -> None:
    """How many one-sided mutants of the gateway clients the gate catches."""
    install(session, *PACKAGES, "-r", "benchmarks/mutants/requirements.txt")
    build_typescript(session)
    arguments = session.posargs or ["benchmarks/mutants/results/fresh.json"]
    session.run("python", "benchmarks/mutants/score.py", *arguments)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, Biome, and the import rules between the harness's floors."""
    npm_install(session, ".")
    install(session, "-e", ".", *nox.project.dependency_groups(PROJECT, "lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", silent=True)
    session.run("npx", "--no", "--", "biome", "ci", "--error-on-warnings", external=True)


@nox.session
def typecheck(session: nox.Session) -> None:
    """mypy and tsc, both strict."""
    npm_install(session, ".")
    install(session, *PACKAGES, *DEV, "-r", "benchmarks/mutants/requirements.txt")
    build_typescript(session)
    session.run("mypy")
    session.run("npx", "--no", "--", "tsc", external=True)
