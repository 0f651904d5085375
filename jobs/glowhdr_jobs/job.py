"""A job, as its row has it."""

import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from glowhdr_jobs.settings import Lane

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")

JOB_ID = re.compile(r"[0-9a-f]{32}")


def new_job_id() -> str:
    """Ids sort by age, so an id is also a place in a list."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    id: str
    owner: str
    lane: Lane
    options: dict[str, Any]
    idempotency_key: str | None = None
    # Of photo, mask and options: tells a repeated request from a reused idempotency key.
    fingerprint: str

    name: str
    format: str
    width: int
    height: int
    upload_bytes: int
    stored_bytes: int = 0
    mask_sha256: str | None = None

    status: Status = "queued"
    progress: float = 0
    # Jobs start in the order of their turns, and a key has one job in each turn.
    turn: int = 0
    not_before: float = 0
    attempts: int = 0
    worker: str | None = None
    # Names one attempt. Only its holder may change a running job, and the gain maps carry it.
    lease: str | None = None
    lease_until: float | None = None

    clipped_share: float | None = None
    peak_stops: list[float] = field(default_factory=list)
    weights: str | None = None
    read_seconds: float | None = None
    method_seconds: float | None = None
    error_code: str | None = None
    error_detail: str | None = None

    created_at: float = field(default_factory=time.time)
    started_at: float | None = None
    completed_at: float | None = None
    expires_at: float | None = None

    @property
    def ended(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()

    @property
    def upload_key(self) -> str:
        return f"{self.id}/upload"

    def gain_map_key(self, index: int) -> str:
        return f"{self.id}/{self.lease}.{index}.gain"


def ending(status: Status, result_ttl: float) -> dict[str, object]:
    """The columns that change when a job ends."""
    now = time.time()
    return {"status": status, "completed_at": now, "expires_at": now + result_ttl}
