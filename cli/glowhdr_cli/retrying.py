"""What a server's refusal means, and when to ask again."""

import random
import time
from collections.abc import Callable
from threading import Event
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from glowhdr.errors import GlowHDRError

T = TypeVar("T")

_AWAY = (408, 502, 503, 504, 507)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.2, 10


class Problem(BaseModel, frozen=True):
    """An error as the server states it (RFC 9457)."""

    type: str
    title: str
    status: int
    detail: str

    @property
    def code(self) -> str:
        """Stable, for programs: `damaged-file`, `storage-quota` and so on."""
        return self.type.rpartition(":")[2]


class ProblemError(GlowHDRError):
    """The server refused a request, or a job failed."""

    def __init__(self, problem: Problem, retry_after: float = 0) -> None:
        super().__init__(problem, retry_after)
        self.problem, self.retry_after = problem, retry_after

    def __str__(self) -> str:
        return self.problem.detail


class UnreachableError(GlowHDRError):
    """There is no GlowHDR at that address, or it has been away for too long."""

    code = "unreachable"


def check(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    status, reason = response.status_code, response.reason_phrase
    try:
        problem = Problem.model_validate_json(response.read())
    except ValidationError:
        detail = f"The server, or a proxy before it, answered {status} {reason}"
        if response.has_redirect_location:
            detail += f", and points to {response.headers['location']}"
        problem = Problem(type="about:blank", title=reason, status=status, detail=f"{detail}.")
    seconds = response.headers.get("retry-after", "")
    raise ProblemError(problem, int(seconds) if seconds.isdecimal() else 0)


class Retrying:
    """Waits out a busy server for as long as it takes, and an absent one for `patience` seconds.

    Until the server has answered once, a failed connection is taken for a wrong address.
    """

    def __init__(self, server: str, patience: float, on_wait: Callable[[str], None]) -> None:
        self._server, self._patience, self._on_wait = server, patience, on_wait
        self._has_answered = False
        self.closed = Event()

    def __call__(self, request: Callable[[], T]) -> T:
        """`request` must be safe to repeat."""
        pause, away_since = _FIRST_PAUSE_SECONDS, None
        while not self.closed.is_set():
            try:
                answer = request()
            except httpx.TransportError as error:
                cause = str(error).rstrip(".") or type(error).__name__
                cause, status, asked = f"{self._server} can't be reached: {cause}.", None, 0.0
                if not self._has_answered:
                    raise UnreachableError(cause) from error
            except ProblemError as error:
                self._has_answered = True
                cause, status, asked = str(error), error.problem.status, error.retry_after
                # Waiting frees no storage; only the caller can.
                if status not in (429, *_AWAY) or error.problem.code == "storage-quota":
                    raise
            else:
                self._has_answered = True
                return answer
            away_since = None if status == 429 else away_since or time.monotonic()
            if away_since and time.monotonic() - away_since >= self._patience:
                raise UnreachableError(f"{cause} Gave up after {self._patience:g} s.")
            self._on_wait(cause)
            # The random part keeps the clients that were refused together from returning together.
            self.closed.wait(max(asked, pause) + random.uniform(0, pause))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS / 2)
        raise UnreachableError("The client is closed.")
