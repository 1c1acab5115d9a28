"""The search for a name's spelling, against objects given as nested dicts."""

import pytest

from sdk_parity.driver.spelling import NotFound, Search, Spellings
from sdk_parity.model.sdk import NODE

METHOD = {}


def found(client, path):
    """Follows the choices as a runner does, until they lead to a method."""
    spellings, names = Spellings(NODE), tuple(path.split("."))
    search = Search(names, spellings.choices(names), spellings)
    while True:
        value, members, way = client, [], []
        for choices in search.choices:
            members.append([name for name in value if not name.startswith("_")])
            name = next((name for name in choices if name in value), None)
            if name is None:
                break
            value = value[name]
            way.append(name)
        if len(way) == len(names) and value is METHOD:
            return ".".join(way)
        search.advance(members, "it holds an object")


@pytest.mark.parametrize(
    ("client", "path", "spelt"),
    [
        ({"listUrls": METHOD, "listURLs": METHOD}, "list_urls", "listUrls"),
        ({"APIKeys": {"listURLs": METHOD}}, "api_keys.list_urls", "APIKeys.listURLs"),
        ({"emails": {"other": METHOD}, "Emails": {"send": METHOD}}, "emails.send", "Emails.send"),
        ({"send": {"other": METHOD}, "Send": METHOD}, "send", "Send"),
        ({"a_b": {"C": {}}, "aB": {"C": {"D": METHOD}}}, "a_b.c.d", "aB.C.D"),
        ({"import_": METHOD}, "import", "import_"),
    ],
)
def test_a_spelling_is_found(client, path, spelt):
    assert found(client, path) == spelt


@pytest.mark.parametrize(
    ("client", "path", "message"),
    [
        ({"getURL": METHOD, "GetUrl": METHOD}, "get_url", '"get_url" could be any of GetUrl, getURL'),
        ({"_send": METHOD}, "send", 'no handler and no public method "send"'),
        ({"_send": METHOD}, "_send", 'no handler and no public method "_send"'),
        (
            {"a": {"list": METHOD}},
            "a.lst",
            'no handler and no public method "a.lst"; the nearest to "lst" is "list"',
        ),
        ({"a": {"list": METHOD}}, "a", '"a" is not a method: it holds an object'),
    ],
)
def test_a_failure_is_worded(client, path, message):
    with pytest.raises(NotFound) as error:
        found(client, path)
    assert str(error.value) == message
