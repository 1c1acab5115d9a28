"""What is missing in many places is one cause."""

from sdk_parity import api

PYTHON = """
class Resource:
    def get(self): return 1

class Client:
    def __init__(self, config): self.a, self.b = Resource(), Resource()

client = Client
"""
NODE = """
class Http { request() {} }
class Resource {
  constructor(http) { this.http = http; this.raw = { get() {} }; }
  get() { return 1; }
}
export function client() {
  const http = new Http();
  return { http, a: new Resource(http), b: new Resource(http), ping() {} };
}
"""


def test_a_shared_object_is_one_cause_and_its_entries_accept_it(project):
    project.sdks(python=PYTHON, node=NODE)
    project.contract({"name": "a", "call": "a.get", "expect": {"result": 1}})
    survey = api.surface(project.folder / "parity.toml")
    assert {each.summary: each.cases for each in survey.causes} == {
        "python lacks the method ping": ("ping",),
        "python lacks http and its methods": ("http.request", "a.http.request", "b.http.request"),
        "python lacks raw and its methods": ("a.raw.get", "b.raw.get"),
        "no case reaches these methods of python and node": ("b.get",),
    }
    lines = [
        f'surface.{kind}."{glob}" = "old"' for each in survey.causes for kind, glob in survey.entries(each)
    ]
    project.sdks(python=PYTHON, node=NODE, top="\n".join(lines))
    after = api.surface(project.folder / "parity.toml")
    assert after.ok
    assert [each.id for each in after.accepted_causes] == [each.id for each in survey.causes]
