"""Which headers may be offered to `ignore_headers`."""

import pytest

from sdk_parity.model.verdict import Difference
from sdk_parity.record.ignoring import describes_the_client


@pytest.mark.parametrize(
    ("name", "value", "is_offered"),
    [
        ("user-agent", "acme/1", True),
        ("x-stainless-lang", "js", True),
        ("accept", "application/json", True),
        ("accept", "application/vnd.acme.v3+json", False),
        ("accept-language", "nb", False),
        ("acme-version", "2030-01-02", False),
        ("x-sdk-api-version", "2", False),
        ("x-tenant-id", "t1", False),
    ],
)
def test_only_those_that_describe_the_client(name, value, is_offered):
    assert describes_the_client(Difference(f"/wire/0/headers/{name}", "other", value)) is is_offered
