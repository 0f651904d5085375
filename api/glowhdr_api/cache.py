"""Rendered files and uploads in transit, on this gateway's disk. Nothing here is the only copy."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glowhdr_jobs.backend import Backend
from glowhdr_jobs.job import JOB_ID
from glowhdr_jobs.table import UPLOAD_SECONDS

# A file used this recently may be about to be opened. Once it is open, removing it does no harm.
IN_USE_SECONDS = 5
# Renders can be made again, so they give way before the disk fills.
KEEP_FREE_BYTES = 1_000_000_000
BATCH = 500


class Cache:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._renders = backend.settings.data_dir / "renders"
        self._incoming = backend.settings.data_dir / "incoming"

    def path(self, job_id: str, digest: str) -> Path:
        return self._renders / job_id / digest

    def use(self, path: Path) -> bool:
        """Whether the file is there. If it is, it now counts as the most recently used."""
        try:
            os.utime(path)
        except FileNotFoundError:
            return False
        return True

    def staging_path(self, job_id: str) -> Path:
        self._incoming.mkdir(parents=True, exist_ok=True)
        return self._incoming / job_id

    def forget(self, job_id: str) -> None:
        shutil.rmtree(self._renders / job_id, ignore_errors=True)

    def forget_earlier_boots(self) -> None:
        """Renders aren't flushed to disk, for speed, so a power cut may have cut some short."""
        booted = time.time() - time.monotonic()
        for used, _, path in self._files():
            if used < booted:
                path.unlink(missing_ok=True)

    def tidy(self) -> None:
        """Remove what belongs to no job any more, then the least recently used, to the limit."""
        ids = [folder.name for folder in _job_entries(self._renders)]
        for start in range(0, len(ids), BATCH):
            batch = set(ids[start : start + BATCH])
            for job_id in batch - self._backend.table.existing(batch):
                self.forget(job_id)

        now = time.time()
        for used, _, path in _sized(_job_entries(self._incoming)):
            if used < now - UPLOAD_SECONDS:
                path.unlink(missing_ok=True)

        files = sorted(self._files())
        excess = sum(size for _, size, _ in files) - self._backend.settings.render_cache_bytes
        if files:
            excess = max(excess, KEEP_FREE_BYTES - shutil.disk_usage(self._renders).free)
        for used, size, path in files:
            if excess <= 0 or used > now - IN_USE_SECONDS:
                break
            # A dot marks a file that a render process is writing, unless that process died.
            if "." not in path.name or used < now - self._backend.settings.render_time_limit:
                path.unlink(missing_ok=True)
                excess -= size

    def _files(self) -> Iterator[tuple[float, int, Path]]:
        for folder in _job_entries(self._renders):
            yield from _sized(_entries(folder))


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []


def _job_entries(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if JOB_ID.fullmatch(path.name)]


def _sized(paths: list[Path]) -> Iterator[tuple[float, int, Path]]:
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            yield status.st_mtime, status.st_size, path
