"""`parity init`"""

from pathlib import Path

import click

from .console import say

_NEXT = """
The adapters hold stand-in clients. Until you replace them, none of your code is checked.

Next:
  1. Run `parity check` to see the gate pass on the stand-ins.
  2. In each adapter, delete StandIn and have client() return your SDK's client.
  3. In parity/parity.toml, drop "-stand-in" from the SDKs' names.
  4. In parity/fixtures.json, put a case of your own in place of the first one:
     a name, a call, its input and a response, with no "expect".
  5. Run `parity record`, read what it wrote, and add `parity check` to your CI."""


@click.command()
def init() -> None:
    """Write a parity/ folder to start from. Overwrites nothing."""
    from ..contract.files import shown
    from ..scaffold.folder import scaffold

    say([*(f"wrote {shown(path)}" for path in scaffold(Path.cwd())), _NEXT])
