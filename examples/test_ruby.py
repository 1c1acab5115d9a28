"""The Ruby SDK and its Python twin pass one contract, and a change to the Ruby one alone is caught."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent / "ruby"
PLANTED = {
    "path": (
        "ERB::Util.url_encode",
        "URI.encode_www_form_component",
        {"get_escapes_the_id": ["/wire/0/path"]},
    ),
    "body": ("due&.getutc&", "due&", {"create_with_a_date": ["/wire/0/body/due"]}),
    "wait": ("30 * 2**attempt", "30", {"retries_then_gives_up": ["/waits_ms/1"]}),
    "error": ("404 ? NotFound", "410 ? NotFound", {"not_found": ["/error/type"]}),
    "result": ('"application/octet-stream")', '"application/octet-stream").reverse', {"attach": ["/result"]}),
}

OWN_KINDS = """
require "timeout"

class Record
  include Enumerable
  def to_hash = { id: 1 }
  def each(&) = to_hash.each(&)
end

class List
  def each = yield(1)
  def auto_paging_each(&) = [1, 2].each(&)
end

class Client
  def timeout = (Timeout.timeout(60) { sleep 90 } rescue "late")
  def in_time = Timeout.timeout(60) { sleep(30) && 1 }
  def to_hash = Record.new
  def auto_paging = List.new

  def own_bundle
    context = OpenSSL::SSL::SSLContext.new.tap { _1.set_params(cert_store: OpenSSL::X509::Store.new) }
    socket = OpenSSL::SSL::SSLSocket.new(Socket.tcp("own.test", 443), context)
    socket.hostname = "own.test"
    socket.connect.write("GET / HTTP/1.1\\r\\nhost: own.test\\r\\n\\r\\n")
    socket.read(12).force_encoding("UTF-8")
  end
end

module Adapter
  def self.client(_) = Client.new
end
"""


@pytest.fixture
def copy(tmp_path):
    if shutil.which("ruby") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`ruby` is not on PATH")
    return shutil.copytree(EXAMPLE, tmp_path / "ruby")


def plant(folder, old, new):
    source = (folder / "notes.rb").read_text("utf-8")
    assert source.count(old) == 1
    (folder / "notes.rb").write_text(source.replace(old, new), "utf-8")


def parity(folder, *args):
    command = [sys.executable, "-m", "sdk_parity", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)


def test_both_are_green(copy):
    done = parity(copy, "check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12 operations in python, ruby: 12 passed" in done.stdout


@pytest.mark.parametrize(("old", "new", "places"), PLANTED.values(), ids=PLANTED)
def test_a_planted_change_is_red_at_its_place_alone(copy, old, new, places):
    plant(copy, old, new)
    done = parity(copy, "check", "--json", "report.json")
    assert done.returncode == 1, done.stdout + done.stderr
    red = {
        (case["name"], sdk): [each["at"] for each in verdict["differences"]]
        for case in json.loads((copy / "report.json").read_text("utf-8"))["cases"]
        for sdk, verdict in case["verdicts"].items()
        if verdict["status"] != "pass"
    }
    assert red == {(case, "ruby"): at for case, at in places.items()}


def test_surface_finds_a_method_that_only_ruby_has(copy):
    before = parity(copy, "surface")
    assert before.returncode == 0, before.stdout + before.stderr
    plant(copy, "    private\n", "    def archive = nil\n    private\n")
    after = parity(copy, "surface")
    assert after.returncode == 1
    assert "archive" in after.stdout


def test_timeout_and_objects_of_ruby_s_own_kinds(copy):
    (copy / "parity/adapter.rb").write_text(OWN_KINDS, "utf-8")
    results = {"timeout": "late", "in_time": 1, "to_hash": {"id": 1}, "auto_paging": [1, 2]}
    operations = [
        {"name": name, "drain": name == "auto_paging", "expect": {"result": result}}
        for name, result in results.items()
    ]
    wire = {"method": "GET", "base": "https://own.test", "path": "/"}
    operations.append(
        {"name": "own_bundle", "replies": [{}], "expect": {"wire": wire, "result": "HTTP/1.1 200"}}
    )
    (copy / "parity/fixtures.json").write_text(json.dumps({"version": 1, "operations": operations}), "utf-8")
    done = parity(copy, "check", "--sdk", "ruby")
    assert done.returncode == 0, done.stdout + done.stderr
