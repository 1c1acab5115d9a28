"""The command line and environment that a runner starts with."""

import os
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from ..model.case import NOW_MS
from ..model.errors import SetupError
from ..model.sdk import Sdk

_RUNNERS = Path(__file__).parent.parent / "runners"

# What an interpreter needs to start and to find its packages. Keys and proxies are not among them.
_INHERITED = re.compile(
    r"PATH|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|(DY)?LD_LIBRARY_PATH|VIRTUAL_ENV|CONDA_PREFIX"
    r"|PYTHON(PATH|HOME)|(PY|NOD|RB)ENV_VERSION|NODE_PATH|GEM_(HOME|PATH)|GO(ROOT|PATH|CACHE)|JAVA_HOME"
    r"|DOTNET_ROOT"
)
# Version managers look for their installs under HOME, which a runner does not see.
_UNDER_HOME = {
    "PYENV_ROOT": ".pyenv",
    "NODENV_ROOT": ".nodenv",
    "RBENV_ROOT": ".rbenv",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}


def find_program(words: tuple[str, ...], sdk: Sdk) -> list[str]:
    """The command, with its program as a full path."""
    program = words[0]
    found = shutil.which(
        sdk.folder / program if os.path.dirname(program) else program, path=sdk.env.get("PATH")
    )
    if found is not None:
        return [os.path.abspath(found), *words[1:]]
    if program in sdk.language.tools:
        raise SetupError(f"[sdk.{sdk.name}] needs {sdk.language.needs}, and `{program}` is not on PATH.")
    raise SetupError(f"[sdk.{sdk.name}] needs the program `{program}`, which was not found.")


def command_line(sdk: Sdk, *, debug: bool) -> list[str]:
    language = sdk.language
    program = find_program(sdk.launcher or language.interpreter, sdk)
    if not language.built_in:
        return program
    flags = [*(language.debug_flags if debug else ()), *_flags_for_little_address_space(program, sdk)]
    return [*program, *flags, str(_RUNNERS / language.entry), str(sdk.adapter)]


def _flags_for_little_address_space(program: list[str], sdk: Sdk) -> list[str]:
    flag = sdk.language.small_memory_flag
    if not flag or sys.platform == "win32":
        return []
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return []
    probe = subprocess.run(
        [*program, flag, "--version"], cwd=sdk.folder, stdin=subprocess.DEVNULL, capture_output=True
    )
    return [flag] if probe.returncode == 0 else []


def temporary_folder(scratch: Path) -> dict[str, str]:
    """The variables that put a child's temporary files where they are removed, even if it is killed."""
    (scratch / "tmp").mkdir(exist_ok=True)
    return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp"))


def environment(
    sdk: Sdk, scratch: Path, case_env: Mapping[str, str], parity: dict[str, str]
) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name.upper())}
    for name, folder in _UNDER_HOME.items():
        if os.path.isdir(place := os.environ.get(name) or os.path.expanduser(f"~/{folder}")):
            env[name] = place
    (scratch / "home").mkdir(exist_ok=True)
    env |= dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(scratch / "home"))
    env |= temporary_folder(scratch)
    env |= {
        "TZ": sdk.language.time_zone,
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUSERBASE": site.getuserbase(),
    }
    if not sdk.language.built_in:
        proxy = f"http://127.0.0.1:{parity['PARITY_PROXY_PORT']}"
        env |= dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy)
        env["SSL_CERT_FILE"] = parity["PARITY_CA_FILE"]
    world = {"PARITY_TRANSPORT": "mock" if sdk.mocked else "socket", "PARITY_NOW_MS": str(NOW_MS)}
    return {**env, **sdk.env, **case_env, **world, **parity}
