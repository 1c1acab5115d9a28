"""Which spellings are one key."""

import pytest

from sdk_parity.judge.keys import renamed, stands_for


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("createdAt", "created_at"),
        ("CreatedAt", "created_at"),
        ("userIDs", "user_ids"),
        ("baseURL", "base_url"),
        ("addressLine1", "address_line_1"),
        ("xYZ", "x_y_z"),
        ("sha256Hash", "sha256_hash"),
        ("_linkId", "_link_id"),
    ],
)
def test_camel_case_is_the_same_key(key, name):
    assert renamed(key, {name}) == name


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("createdat", "created_at"),
        ("USER_ID", "user_id"),
        ("userName", "username"),
        ("_id", "id"),
        ("my_key", "myKey"),
    ],
)
def test_another_spelling_is_another_key(key, name):
    assert renamed(key, {name}) != name


@pytest.mark.parametrize(
    ("attribute", "alias", "stands"),
    [
        ("created_at", "createdAt", True),
        ("from_", "from", True),
        ("var_schema", "schema", True),
        ("kind", "@type", True),
        ("made", "createdAt", False),
        ("made", "created_at", False),
    ],
)
def test_an_alias_counts_only_where_the_attribute_could_not_have_its_name(attribute, alias, stands):
    assert stands_for(attribute, alias) is stands
