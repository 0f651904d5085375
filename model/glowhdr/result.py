"""What `reconstruct` returns."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from glowhdr.arrays import Array
from glowhdr.compose import Composite
from glowhdr.errors import OptionError
from glowhdr.export import find_format
from glowhdr.export.credits import Credits
from glowhdr.export.preview import encode_preview
from glowhdr.files import whole_file
from glowhdr.gainmap import GainMap
from glowhdr.options import ExportOptions
from glowhdr.photo.mask import read_mask
from glowhdr.photo.photo import Photo, Region
from glowhdr.photo.read import Source


@dataclass(frozen=True, repr=False)
class Candidate:
    """One possible scene. Its rebuilt highlights are invented, not measured.

    Everywhere, `strength` (0 to 2) scales the rebuilt stops, and `keep` is a picture or an array
    of any size that spans the frame, and is white where the photo is to stay as it was.
    """

    photo: Photo
    gain_map: GainMap

    def __repr__(self) -> str:
        size = f"{self.photo.width} x {self.photo.height}"
        return f"<Candidate {self.gain_map.provenance.index}: {size}, peak {self.peak_stops} stops>"

    @property
    def peak_stops(self) -> float:
        return self.gain_map.peak_stops

    def radiance(
        self,
        *,
        strength: float = 1.0,
        keep: Source | None = None,
        width: int | None = None,
        region: Region | None = None,
        dtype: DTypeLike = np.float32,
    ) -> Array:
        """[height, width, 3] in float32 or float16: linear Rec.709, 1.0 at the photo's white.

        `region` is x, y, width and height in the upright photo. `width` shrinks what is cut.
        """
        options = ExportOptions.parse({"strength": strength})
        return self._composite(options, keep, region, width).radiance(dtype)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        keep: Source | None = None,
        strength: float = 1.0,
        lossy: bool = False,
        location: bool = False,
        overwrite: bool = False,
    ) -> None:
        """The format follows the suffix. The file appears whole or not at all."""
        options = ExportOptions.parse({"strength": strength, "lossy": lossy, "location": location})
        writer = find_format(format, Path(path))
        with whole_file(Path(path), overwrite=overwrite) as partial:
            writer.write(self._composite(options, keep), self._credits(options), options, partial)

    def preview(
        self,
        *,
        ev: float | None = None,
        width: int | None = None,
        strength: float = 1.0,
        keep: Source | None = None,
        location: bool = False,
    ) -> bytes:
        """An ordinary JPEG with the highlights brought into range; with `ev`, a plain exposure."""
        if ev is not None and not -20 <= ev <= 20:
            raise OptionError("Option 'ev' must be from -20 to 20.")
        options = ExportOptions.parse({"strength": strength, "location": location})
        return encode_preview(
            self._composite(options, keep, None, width), self._credits(options), ev
        )

    def _composite(
        self,
        options: ExportOptions,
        keep: Source | None,
        region: Region | None = None,
        width: int | None = None,
    ) -> Composite:
        mask = None if keep is None else read_mask(keep)
        return Composite(
            self.photo,
            self.gain_map,
            strength=options.strength,
            keep=mask,
            region=region,
            width=width,
        )

    def _credits(self, options: ExportOptions) -> Credits:
        return Credits.of(self.photo.metadata, self.gain_map.provenance, options)


class Result(list[Candidate]):
    """The candidates. The first is the most likely scene; the others are free draws."""

    def __init__(self, photo: Photo, candidates: list[Candidate]) -> None:
        super().__init__(candidates)
        self.photo = photo

    @property
    def clipped_share(self) -> float:
        """The share of pixels that were clipped. At 0 there was nothing to rebuild."""
        return self.photo.clipped_share
