"""The tables. Times are seconds since the epoch. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("idempotency_key", Text),
    Column("fingerprint", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("lane", Text, nullable=False),
    Column("turn", BigInteger, nullable=False),
    Column("not_before", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("worker", Text),
    Column("lease", Text),
    Column("lease_until", Double),
    Column("progress", Double, nullable=False),
    Column("options", JSON, nullable=False),
    Column("name", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("upload_bytes", BigInteger, nullable=False),
    Column("stored_bytes", BigInteger, nullable=False),
    Column("mask_sha256", Text),
    Column("clipped_share", Double),
    Column("peak_stops", JSON, nullable=False),
    Column("weights", Text),
    Column("read_seconds", Double),
    Column("method_seconds", Double),
    Column("error_code", Text),
    Column("error_detail", Text),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("completed_at", Double),
    Column("expires_at", Double),
    Index("jobs_in_line", "status", "lane", "turn", "id"),
    Index("jobs_of_owner", "owner", "id"),
    Index("jobs_of_owner_by_status", "owner", "status", "id"),
    Index("jobs_bytes_of_owner", "owner", "stored_bytes"),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
    Index("jobs_by_expiry", "expires_at"),
)

# A mask is small and may be replaced at any time, so it changes in one step with its job's row.
masks = Table(
    "masks",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("png", LargeBinary, nullable=False),
)

# Folders of the store that no job owns, or none yet. The sweeper removes each when it is due.
leftovers = Table(
    "leftovers",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("due_at", Double, nullable=False, index=True),
)

# Remembered for a while, so that a late caller hears "expired" and not "unknown".
expired_jobs = Table(
    "expired_jobs",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("expired_at", Double, nullable=False, index=True),
)

# One row for each process that can run a job, or that failed to start.
workers = Table(
    "workers",
    metadata,
    Column("worker", Text, primary_key=True),
    Column("pid", Integer, primary_key=True),
    Column("lane", Text, nullable=False),
    Column("error", Text),
    Column("alive_until", Double, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)
