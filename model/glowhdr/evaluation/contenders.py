"""What is judged: the untouched photo, a method, or a folder of another tool's results."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from glowhdr.arrays import Array
from glowhdr.compose import Composite
from glowhdr.errors import InputError
from glowhdr.evaluation.shots import Shot
from glowhdr.export import RENDER_VERSION
from glowhdr.hdr_files import HDR_SUFFIXES, read_hdr
from glowhdr.methods import METHODS, resolve_prior, settle
from glowhdr.options import Options
from glowhdr.photo.read import read_photo
from glowhdr.pipeline import reconstruct
from glowhdr.settings import LibrarySettings

BASELINE = "photo"


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def recipe(self) -> dict[str, object]:
        """How its results are made."""

    def stamp(self, shot: Shot) -> str:
        """What else than the recipe and the shot decides its result."""

    def result(self, shot: Shot) -> Array:
        """Linear light in any unit, float32, of the shot's shape."""


class Untouched:
    name = BASELINE

    @property
    def recipe(self) -> dict[str, object]:
        return {}

    def stamp(self, shot: Shot) -> str:
        return ""

    def result(self, shot: Shot) -> Array:
        return Composite(read_photo(shot.photo)).radiance()


class OwnMethod:
    def __init__(self, options: Options, settings: LibrarySettings) -> None:
        self.name: str = options.method
        self._options, self._settings = settle(options, settings), settings
        method = METHODS[options.method]
        heeded = set(method.options) - {"candidates", "panorama"}
        self.recipe = self._options.model_dump(include=heeded)
        self._weights = []
        if not method.is_classic:
            self.recipe["weights"] = resolve_prior(options, settings).sha256
            # Inversion is anchored at the default prior's estimate.
            self._weights.append(resolve_prior(Options(), settings).sha256)

    def stamp(self, shot: Shot) -> str:
        return f"{version('glowhdr')} {RENDER_VERSION} {self._weights}"

    def result(self, shot: Shot) -> Array:
        options: dict[str, Any] = self._options.model_dump() | {
            "candidates": 1,
            "panorama": shot.is_panorama,
        }
        return reconstruct(shot.photo, settings=self._settings, **options)[0].radiance()


@dataclass(frozen=True)
class OtherTool:
    name: str
    folder: Path

    @property
    def recipe(self) -> dict[str, object]:
        return {"results": self.folder.name}

    def stamp(self, shot: Shot) -> str:
        return hashlib.sha256(self._file(shot).read_bytes()).hexdigest()

    def result(self, shot: Shot) -> Array:
        path = self._file(shot)
        result = read_hdr(path)
        if result.shape != shot.truth.shape:
            found, due = (f"{a.shape[1]} x {len(a)}" for a in (result, shot.truth))
            raise InputError(f"{path} is {found} pixels, but its photo is {due}.")
        if not np.isfinite(result).all():
            raise InputError(f"{path} holds values that are not finite.")
        return result

    def _file(self, shot: Shot) -> Path:
        for suffix in HDR_SUFFIXES:
            if (path := self.folder / f"{shot.name}{suffix}").is_file():
                return path
        raise InputError(f"{self.folder} has no {shot.name}.exr or {shot.name}.hdr.")
