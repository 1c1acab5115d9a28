"""Makes every TLS context trust the harness's throwaway authority, and no other."""

import functools
import os
import ssl
from typing import Any

from .channel import Channel
from .clock import POLL, real_sleep


def install(channel: Channel) -> None:
    path = os.environ["PARITY_CA_FILE"]
    load = ssl.SSLContext.load_verify_locations

    def trusting(wrap: Any) -> Any:
        @functools.wraps(wrap)
        def wrap_trusting(context: ssl.SSLContext, *args: Any, **kwargs: Any) -> Any:
            if not getattr(context, "_parity_trusts", False):
                if not os.path.exists(path):
                    channel.send({"type": "trust"})
                while not os.path.exists(path):
                    real_sleep(POLL)
                load(context, path)
                context._parity_trusts = True  # type: ignore[attr-defined]
            return wrap(context, *args, **kwargs)

        return wrap_trusting

    def skip_loading(
        context: ssl.SSLContext, cafile: Any = None, capath: Any = None, cadata: Any = None
    ) -> None:
        """No real server is ever reached, and reading a bundle would cost each new client 27 ms."""
        if cafile is not None:
            os.stat(cafile)

    for name, replacement in (
        ("wrap_socket", trusting(ssl.SSLContext.wrap_socket)),
        ("wrap_bio", trusting(ssl.SSLContext.wrap_bio)),
        ("load_verify_locations", skip_loading),
        ("set_default_verify_paths", lambda context: None),
    ):
        setattr(ssl.SSLContext, name, replacement)
    ssl.create_default_context = functools.lru_cache(maxsize=16)(ssl.create_default_context)  # type: ignore[assignment]
