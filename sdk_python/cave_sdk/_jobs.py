"""Asynchronous jobs, which the gateway does not offer: every method refuses, and sends nothing."""

from collections.abc import Mapping
from typing import Any, NoReturn

from ._errors import JobsUnavailableError


class Jobs:
    """Reached as `Cave.jobs`. Every method raises `JobsUnavailableError`."""

    def submit(self, body: Mapping[str, Any], *, latency_class: str | None = None) -> NoReturn:
        _refuse()

    def status(self, job_id: str) -> NoReturn:
        _refuse()

    def cancel(self, job_id: str) -> NoReturn:
        _refuse()

    def wait(self, job_id: str) -> NoReturn:
        _refuse()

    def submit_and_wait(self, body: Mapping[str, Any], *, latency_class: str | None = None) -> NoReturn:
        _refuse()


class AsyncJobs:
    """Reached as `AsyncCave.jobs`. Every method raises `JobsUnavailableError`."""

    async def submit(self, body: Mapping[str, Any], *, latency_class: str | None = None) -> NoReturn:
        _refuse()

    async def status(self, job_id: str) -> NoReturn:
        _refuse()

    async def cancel(self, job_id: str) -> NoReturn:
        _refuse()

    async def wait(self, job_id: str) -> NoReturn:
        _refuse()

    async def submit_and_wait(self, body: Mapping[str, Any], *, latency_class: str | None = None) -> NoReturn:
        _refuse()


def _refuse() -> NoReturn:
    raise JobsUnavailableError(
        "The gateway does not run asynchronous jobs. Make a model call with a latency class instead."
    )
