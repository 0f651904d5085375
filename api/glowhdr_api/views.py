"""The job as callers see it."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from glowhdr.export import FORMATS
from glowhdr.methods import METHODS
from glowhdr.options import Options
from glowhdr_api.problems import Problem
from glowhdr_jobs.job import Job, Status

NOTHING_CLIPPED = (
    "Nothing is clipped in this photo, so there was nothing to rebuild. "
    "The result is the photo as it was."
)
_EXAMPLE_ID = "0665c7a1b2c3d45e9f01ab23cd45ef67"


def job_url(job_id: str) -> str:
    """Links carry no scheme or host, so they are right behind any proxy."""
    return f"/v1/jobs/{job_id}"


def _candidate_urls(job_id: str, index: int) -> dict[str, str]:
    base = f"{job_url(job_id)}/candidates/{index}"
    return {**{name: f"{base}.{name}" for name in FORMATS}, "preview": f"{base}/preview"}


class InputView(BaseModel):
    name: str = Field(examples=["sunset.jpg"])
    format: str = Field(description="Judged from the content.", examples=["JPEG"])
    bytes: int = Field(examples=[8_412_337])
    width: int = Field(description="Upright, as are all results.", examples=[6000])
    height: int = Field(examples=[4000])
    clipped_share: float | None = Field(
        description="From 0 to 1; null until the job has succeeded.", examples=[0.083]
    )


class CandidateView(BaseModel):
    """Linear light, Rec.709 primaries, 1.0 = the photo's white. What is rebuilt is invented."""

    index: int = Field(description="0 is the most likely scene.", examples=[0])
    peak_stops: float = Field(description="The brightest point, above white.", examples=[4.6])
    urls: dict[str, str] = Field(examples=[_candidate_urls(_EXAMPLE_ID, 0)])


class MaskView(BaseModel):
    url: str
    sha256: str


class Timings(BaseModel):
    """Seconds; each is null until it is known."""

    queued: float | None = Field(examples=[0.004])
    read: float | None = Field(examples=[0.21])
    method: float | None = Field(examples=[0.48])
    total: float | None = Field(examples=[0.7])


class JobView(BaseModel):
    id: str = Field(examples=[_EXAMPLE_ID])
    status: Status = Field(examples=["succeeded"])
    progress: float = Field(description="From 0 to 1.", examples=[1])
    options: Options
    input: InputView
    candidates: list[CandidateView] = Field(description="Empty until the job has succeeded.")
    note: str | None = Field(description="Set if there was nothing to rebuild.", examples=[None])
    mask: MaskView | None = Field(examples=[None])
    weights: str | None = Field(description="The SHA-256 of the prior that was used.")
    error: Problem | None = Field(examples=[None])
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None
    expires_at: datetime | None = Field(description="When the job and its files are removed.")
    timings: Timings

    @classmethod
    def of(cls, job: Job) -> "JobView":
        mask, method = job.mask_sha256, METHODS.get(job.options["method"])
        unchanged = job.clipped_share == 0 and method and not method.is_classic
        return cls(
            id=job.id,
            status=job.status,
            progress=round(job.progress, 4),
            # Not validated again: another release, with other options, may have made the job.
            options=Options.model_construct(**job.options),
            input=InputView(
                name=job.name,
                format=job.format,
                bytes=job.upload_bytes,
                width=job.width,
                height=job.height,
                clipped_share=job.clipped_share,
            ),
            candidates=[
                CandidateView(index=k, peak_stops=round(peak, 3), urls=_candidate_urls(job.id, k))
                for k, peak in enumerate(job.peak_stops)
            ],
            note=NOTHING_CLIPPED if unchanged else None,
            mask=MaskView(url=f"{job_url(job.id)}/mask", sha256=mask) if mask else None,
            weights=job.weights,
            error=Problem.of(job.error_code, job.error_detail or "") if job.error_code else None,
            created_at=datetime.fromtimestamp(job.created_at, UTC),
            started_at=_moment(job.started_at),
            completed_at=_moment(job.completed_at),
            expires_at=_moment(job.expires_at),
            timings=Timings(
                queued=_seconds(job.started_at, since=job.created_at),
                read=_seconds(job.read_seconds),
                method=_seconds(job.method_seconds),
                total=_seconds(job.completed_at, since=job.created_at),
            ),
        )


class JobList(BaseModel):
    jobs: list[JobView] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Pass it as `cursor`; null on the last page.")


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _seconds(value: float | None, since: float = 0) -> float | None:
    return None if value is None else round(max(value - since, 0), 4)
