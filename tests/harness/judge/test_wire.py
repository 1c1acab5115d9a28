"""Requests that mean the same are equal, and no others."""

import gzip
import sys
import zlib

import brotli
import pytest

from sdk_parity.judge.bodies import Unreadable, after_file, describe_body, read_as
from sdk_parity.judge.headers import counted
from sdk_parity.model import limits
from sdk_parity.model.observation import Request
from sdk_parity.model.urls import sent_fields

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda content: brotli.compress(content, quality=1),
    "zstd": zstd.compress,
}
FORM = {"content-type": "multipart/form-data; boundary=b"}
RELATED = {"content-type": 'multipart/related; boundary="b"'}
FIELD = 'Content-Disposition: form-data; name="policy"\r\n\r\np'
FILE = 'Content-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nhi'


def multipart(*parts):
    return ("".join(f"--b\r\n{part}\r\n" for part in parts) + "--b--\r\n").encode()


@pytest.mark.parametrize("pair", ["a=b c", "a=50%", "a=%zz", "a=é", 'a="b"', "a=<b>", "a=b#c", "a=b\n"])
def test_a_malformed_pair_stays_raw(pair):
    assert sent_fields(f"z=1&{pair}") == {"z": "1", "a": {"malformed": pair}}


def test_what_either_standard_allows_is_well_formed():
    assert sent_fields("a[0]={b|c}+%C3%a9:/?@=&d") == {"a[0]": "{b|c} é:/?@=", "d": None}


@pytest.mark.parametrize("coding", PACKERS)
def test_a_packed_body_is_its_content_if_it_is_whole_and_within_the_limit(coding):
    pack, headers = PACKERS[coding], {"content-encoding": coding, "content-type": "application/json"}
    body = pack(b'{"a": 1}')
    assert describe_body(body, headers) == {"body": {"a": 1}}
    for broken in (body[:-1], body + b"more", b'{"a": 1}'):
        with pytest.raises(Unreadable, match=coding):
            read_as("body", broken, headers)
    with pytest.raises(Unreadable, match="limit of 32 MiB"):
        read_as("text", pack(bytes(limits.BODY_BYTES * 2)), headers)


def test_several_codings_are_undone_from_the_last():
    assert read_as("text", brotli.compress(gzip.compress(b"hi")), {"content-encoding": "gzip, BR"}) == "hi"


def test_a_part_s_own_headers_count_unless_they_say_nothing_or_are_ignored():
    body = multipart(f"X-Sum: 1\r\nContent-Length: 1\r\nContent-Transfer-Encoding: binary\r\n{FIELD}")
    assert describe_body(body, FORM) == {"parts": {"policy": {"headers": {"x-sum": "1"}, "text": "p"}}}
    assert describe_body(body, FORM, ("x-*",)) == {"parts": {"policy": "p"}}
    encoded = describe_body(multipart(f"Content-Transfer-Encoding: base64\r\n{FIELD}"), FORM)
    assert encoded["parts"]["policy"]["headers"] == {"content-transfer-encoding": "base64"}


def test_related_parts_go_by_position_and_content():
    body = multipart('Content-Type: application/json\r\n\r\n{"a": 1}', "\r\nhi")
    parts = {"0": {"content_type": "application/json", "body": {"a": 1}}, "1": "hi"}
    for spelling in (body, b"preamble\r\n" + body.replace(b": 1", b":1"), body.replace(b"\r\n", b"\n")):
        assert describe_body(spelling, RELATED) == {"parts": parts}


@pytest.mark.parametrize(
    "body",
    [
        multipart(FIELD)[:-4],
        multipart(FIELD).replace(b"\r\n", b"\n"),
        multipart(FIELD, FILE).replace(b"--b\r\n", b"--b\n", 1),
        multipart("no header\r\n" + FIELD),
        multipart(FIELD.replace("\r\n\r\n", "\r\n")),
    ],
)
def test_a_broken_form_has_no_parts(body):
    assert describe_body(body, FORM).keys() == {"text"}


@pytest.mark.parametrize(
    ("parts", "headers", "names"),
    [
        ((FIELD, FILE), FORM, []),
        ((FILE, FIELD, FILE), FORM, ["policy"]),
        ((FIELD,), FORM, None),
        ((FILE, FIELD), RELATED, None),
    ],
)
def test_the_fields_after_a_file(parts, headers, names):
    request = Request("POST", "http://api.test", "/", list(headers.items()), multipart(*parts), "other")
    assert after_file(request) == names


@pytest.mark.parametrize(
    ("library", "agent"), [("niquests", "niquests/3.21.6"), ("httplib2", "Python-httplib2/0.32.1 (gzip)")]
)
def test_a_library_s_defaults_count_only_in_another_library(library, agent):
    headers = {"user-agent": agent, "accept-encoding": "gzip, deflate"}
    assert (counted(headers, library, ()), counted(headers, "urllib", ())) == ({}, headers)


SENDER = """
import urllib.request

def send(client, input, target, type=None, body=None):
    headers = {"content-type": type} if type else {}
    urllib.request.urlopen(urllib.request.Request("http://api.test/v1" + target, body and body.encode(), headers))

client, handlers = dict, {"send": send}
"""
URLENCODED = "application/x-www-form-urlencoded"
SENT = {
    "query": ["/a?q=50%"],
    "form": ["/a", URLENCODED, "q=a b"],
    "part": ["/a", FORM["content-type"], multipart(f"X-Sum: 1\r\n{FIELD}").decode()],
    "related": ["/a", RELATED["content-type"], multipart("Content-Type: text/json\r\n\r\n[1]").decode()],
    "slash": ["/a/b"],
    "plus": ["/a+b"],
}


def test_what_differs_is_red_and_can_be_recorded_as_it_is(project):
    project.write("adapter.py", SENDER)
    project.write("parity.toml", "".join(f'[sdk.{name}]\nadapter = "adapter.py"\n' for name in "ab"))
    post = {"method": "POST", "path": "/a", "headers": {"$any": True}}
    wires = {
        "query": {"method": "GET", "path": "/a?q=50%25"},
        "form": post | {"form": {"q": "a b"}},
        "part": post | {"parts": {"policy": {"text": "p"}}},
        "related": post | {"parts": {"0": {"content_type": "text/json", "body": [2]}}},
        "slash": {"method": "GET", "path": "/a%2Fb"},
        "plus": {"method": "GET", "path": "/a%20b"},
    }
    cases = [{"name": name, "call": "send", "args": args, "response": {}} for name, args in SENT.items()]
    project.contract(*(case | {"expect": {"wire": wires[case["name"]]}} for case in cases))
    run = project.check()
    found = {name: run.verdict(name, "a")["differences"] for name in SENT}
    assert {name: [(d["at"], d["actual"], d.get("note")) for d in found[name]] for name in SENT} == {
        "query": [("/wire/0/query/q", {"malformed": "q=50%"}, None)],
        "form": [("/wire/0/form/q", {"malformed": "q=a b"}, None)],
        "part": [("/wire/0/parts/policy/headers", {"x-sum": "1"}, None)],
        "related": [("/wire/0/parts/0/body/0", 1, None)],
        "slash": [("/wire/0/path", "/a/b", None)],
        "plus": [("/wire/0/path", "/a+b", "+ is not a space in a path")],
    }
    project.contract(*cases)
    assert [project.parity("record").code, project.check().code] == [0, 0]
