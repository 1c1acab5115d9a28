"""The runner needs nothing installed beside the SDK."""

import subprocess
import sys


def test_an_interpreter_with_only_the_standard_library(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.folder / "bare"], check=True)
    folder = "Scripts" if sys.platform == "win32" else "bin"
    project.sdks(
        python="""
        import importlib.util, urllib.request
        client = lambda config: config["base_url"]
        handlers = {"get": lambda url, input: [urllib.request.urlopen(url).status, importlib.util.find_spec("respx")]}
        """,
        settings=f'interpreter = ["bare/{folder}/python"]',
    )
    wire = {"method": "GET", "path": ""}
    project.contract({"name": "get", "response": {}, "expect": {"wire": wire, "result": [200, None]}})
    assert project.check().code == 0
