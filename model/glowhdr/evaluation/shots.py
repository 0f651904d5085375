"""True scenes, and the virtual camera that overexposes them."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from glowhdr.arrays import Array, channel_max, fitted, shrink
from glowhdr.errors import InputError
from glowhdr.hdr_files import HDR_SUFFIXES, read_hdr
from glowhdr.primaries import LUMA
from glowhdr.transfer import srgb_encode

_MOST_PIXELS = 2048 * 2048  # A larger scene is shrunk to this.
_SHORTEST_SIDE = 64


@dataclass(frozen=True)
class Camera:
    """By default each shot has a response of its own, drawn as in GlowGAN, and every second one
    is a JPEG. Unclipped pixels then tell only of the curve, so they are taken as right.

    With `whole`, each shot is an sRGB PNG, and every pixel of a result is judged.
    """

    clipped: Sequence[int] = (5, 30)  # percent of the pixels; a panorama takes only the first
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Shot:
    scene: str
    clipped: int  # percent
    truth: Array  # float32 [h, w, 3], 1 at the clip level
    whole: bool

    @property
    def name(self) -> str:
        return f"{self.scene}-{self.clipped:02d}"

    @property
    def file_name(self) -> str:
        return self.name + (".jpg" if _seed(self.name) % 2 and not self.whole else ".png")

    @property
    def is_panorama(self) -> bool:
        return _is_panorama(self.truth)

    @cached_property
    def is_clipped(self) -> Array:
        return channel_max(self.truth) >= 1

    @cached_property
    def photo(self) -> bytes:
        """The file that the camera writes."""
        light = self.truth.clip(0, 1)
        if self.whole:
            encoded = srgb_encode(light)
        else:
            beta, gamma = np.random.default_rng(_seed(self.file_name)).normal([0.6, 0.9], 0.1)
            encoded = (1 + beta) / (1 + beta / np.maximum(light**gamma, 1e-12))
        picture, file = Image.fromarray(np.rint(encoded * 255).astype(np.uint8)), BytesIO()
        if self.file_name.endswith(".jpg"):
            picture.save(file, "JPEG", quality=92)
        else:
            picture.save(file, "PNG", compress_level=1)
        return file.getvalue()

    def aligned(self, result: Array) -> Array:
        """A result in the truth's unit, as it is judged."""
        true, found = (light[self._anchors] @ LUMA for light in (self.truth, result))
        scaled = result.clip(0) * np.median(true / np.maximum(found, 1e-9))
        return scaled if self.whole else np.where(self.is_clipped[..., None], scaled, self.truth)

    @cached_property
    def _anchors(self) -> Array:
        """Where the scale is taken: just under the clip level, or for `whole` in the midtones."""
        levels = channel_max(np.asarray(Image.open(BytesIO(self.photo))))
        usable = ~self.is_clipped & (levels > 0) & (levels < (150 if self.whole else 229.5))
        if not usable.any():
            raise InputError(f"The shot {self.name} has no well-exposed pixel to align results by.")
        anchors: Array = usable & (levels >= np.percentile(levels[usable], 90))
        return anchors


def find_scenes(folder: Path, patterns: Sequence[str] = ()) -> list[Path]:
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in HDR_SUFFIXES
        and not path.name.startswith(".")
        and any(fnmatch(path.stem, pattern) for pattern in patterns or "*")
    ]
    if not paths:
        raise InputError(f"{folder} has no {'such ' if patterns else ''}.exr or .hdr file.")
    name, count = Counter(path.stem.casefold() for path in paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} scenes in {folder} are named '{name}'. Keep one of them.")
    return paths


def shoot(path: Path, camera: Camera) -> Iterator[Shot]:
    scene = np.nan_to_num(read_hdr(path), posinf=65504).clip(0)
    is_panorama = _is_panorama(scene)
    height, width = fitted(scene.shape, _MOST_PIXELS)
    if min(height, width) < _SHORTEST_SIDE:
        raise InputError(f"{path} is too small: a side is under {_SHORTEST_SIDE} pixels.")
    scene = shrink(scene, height, 2 * height if is_panorama else width)
    for percent in camera.clipped[: 1 if is_panorama else None]:
        level = np.percentile(channel_max(scene), 100 - percent)
        if not level:
            raise InputError(f"{path} is too nearly black to clip {percent}% of it.")
        yield Shot(path.stem, percent, scene / level, camera.whole)


def _is_panorama(scene: Array) -> bool:
    return bool(scene.shape[1] == 2 * len(scene))


def _seed(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
