"""Scores for each shot and contender. Each is kept on disk, so a second run does only the new."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from glowhdr.arrays import Array
from glowhdr.errors import InputError
from glowhdr.evaluation import metrics, pictures
from glowhdr.evaluation.contenders import Contender
from glowhdr.evaluation.shots import Shot
from glowhdr.files import write_whole

TRUTH = "truth"
_STRIP_HEIGHT = metrics.SPHERE_SIZE


class Mark(BaseModel):
    scores: dict[str, float]
    strip: str  # a JPEG in base 64


@dataclass(frozen=True)
class Sheet:
    """All marks of one shot."""

    shot: str
    scene: str
    clipped: int
    is_panorama: bool
    marks: dict[str, Mark]


class Ledger:
    """An evaluation's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.photos, self._marks = folder, folder / "photos", folder / ".marks"
        if folder.exists() and not self._marks.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} holds other files than an evaluation's. Name a new folder.")
        self._marks.mkdir(parents=True, exist_ok=True)
        self.photos.mkdir(exist_ok=True)

    def mark(self, key: object, make: Callable[[], Mark], redo: bool) -> Mark:
        path = self._marks / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.json"
        if redo or not path.exists():
            write_whole(path, make().model_dump_json().encode())
        return Mark.model_validate_json(path.read_bytes())


def mark_shot(
    shot: Shot, contenders: Sequence[Contender], ledger: Ledger, redo: Sequence[str] = ()
) -> Iterator[tuple[str, Mark]]:
    """The truth's strip, and then each contender's mark."""
    true_spheres = cache(partial(metrics.spheres, shot.truth))

    def judge(contender: Contender | None) -> Mark:
        light = shot.aligned(contender.result(shot)) if contender else shot.truth
        if not shot.is_panorama:
            scores = metrics.score_picture(light, shot) if contender else {}
            return _mark(scores, pictures.exposure_strip(light, _STRIP_HEIGHT))
        spheres = metrics.spheres(light) if contender else true_spheres()
        ev = pictures.sphere_exposure(true_spheres()["diffuse"])
        row = pictures.sphere_row((sides[0] for sides in spheres.values()), ev)
        dimmed = pictures.exposed(pictures.scaled_to(light, _STRIP_HEIGHT), pictures.EXPOSURES[-1])
        scores = metrics.score_light(spheres, true_spheres()) if contender else {}
        return _mark(scores, np.hstack([dimmed, row]))

    truth = hashlib.sha256(shot.truth.tobytes()).hexdigest()
    key = metrics.METRICS_VERSION, shot.name, shot.whole, truth
    yield TRUTH, ledger.mark(key, partial(judge, None), redo=False)
    for contender in contenders:
        own_key = key, contender.name, contender.recipe, contender.stamp(shot)
        make = partial(judge, contender)
        yield contender.name, ledger.mark(own_key, make, contender.name in redo)


def _mark(scores: dict[str, float], strip: Array) -> Mark:
    return Mark(scores=scores, strip=base64.b64encode(pictures.encoded(strip, "JPEG")).decode())
