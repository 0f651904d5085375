"""A render process, and the job that it holds. The library's decoders are imported only there."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from glowhdr.files import whole_file
from glowhdr_jobs.job import Job
from glowhdr_jobs.settings import ServiceSettings
from glowhdr_jobs.store import FileStore

if TYPE_CHECKING:
    from glowhdr.arrays import Array
    from glowhdr.photo.photo import Photo
    from glowhdr.result import Candidate

# An idle process gives the last photo's memory back after this long.
HOLD_SECONDS = 120


class _Held:
    """The photo that this process decoded last, and what goes with it."""

    def __init__(self) -> None:
        self.store: FileStore | None = None
        self.timer = threading.Timer(0, self.forget)
        self.forget()

    def forget(self) -> None:
        self.job_id: str | None = None
        self.photo: Photo | None = None
        self.candidates: dict[str, Candidate] = {}
        self.mask: tuple[bytes, Array] | None = None


_held = _Held()


@dataclass(frozen=True)
class Inputs:
    """A job's photo, candidates and mask, each decoded when first asked for."""

    settings: ServiceSettings
    job: Job
    mask: bytes | None

    def photo(self) -> Photo:
        from glowhdr.photo.read import read_photo

        if _held.photo is None:
            _held.photo = read_photo(self._read(self.job.upload_key), self.settings)
        return _held.photo

    def candidate(self, index: int) -> Candidate:
        from glowhdr.gainmap import GainMap
        from glowhdr.result import Candidate

        key = self.job.gain_map_key(index)
        if key not in _held.candidates:
            _held.candidates[key] = Candidate(self.photo(), GainMap.from_bytes(self._read(key)))
        return _held.candidates[key]

    def keep(self) -> Array | None:
        from glowhdr.photo.mask import read_mask

        if self.mask is None:
            return None
        if _held.mask is None or _held.mask[0] != self.mask:
            _held.mask = (self.mask, read_mask(self.mask))
        return _held.mask[1]

    def _read(self, key: str) -> bytes:
        _held.store = _held.store or FileStore(self.settings)
        return _held.store.read(key)


def render(draw: Callable[..., None], inputs: Inputs, target: Path, args: Sequence[object]) -> None:
    """Have `draw(inputs, path, *args)` write the target, which appears whole or not at all."""
    with _holding(inputs.job):
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(target, overwrite=True) as partial:
                draw(inputs, partial, *args)


def read_ahead(inputs: Inputs) -> None:
    """Do the part of any rendering that needs no candidate."""
    with _holding(inputs.job):
        inputs.photo().view()


@contextmanager
def _holding(job: Job) -> Iterator[None]:
    _held.timer.cancel()
    if _held.timer.is_alive():
        _held.timer.join()
    if _held.job_id != job.id:
        _held.forget()
        _held.job_id = job.id
    try:
        yield
    finally:
        _held.timer = threading.Timer(HOLD_SECONDS, _held.forget)
        _held.timer.daemon = True
        _held.timer.start()
