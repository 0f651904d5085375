"""Folders of pictures, decoded once into arrays on disk and split for validation.

The arrays are memory-mapped, so a folder may be larger than memory, the processes of a run share
one copy, and a resumed run starts at once.
"""

import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from glowhdr.errors import OptionError
from glowhdr.files import write_whole
from glowhdr.training.dice import Dice

PHOTO_SUFFIXES = (".avif", ".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
HDR_SUFFIXES = (".exr", ".hdr")
FEWEST_PHOTOS = 8
CANVAS_ASPECT = 1.375  # leaves a square crop room to move sideways

Pixels = NDArray[Any]


@dataclass(frozen=True)
class Pool:
    """Pictures of one size to draw from."""

    pixels: Pixels  # [count, h, w, 3]: uint8 photos, or float16 log2 radiance
    rows: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    def pick(self, count: int, dice: Dice) -> Tensor:
        """[count, 3, h, w]; photos come as 0 to 1."""
        rows = [self.rows[index] for index in dice.host.integers(len(self), size=count)]
        picked = torch.from_numpy(self.pixels[rows]).to(dice.device).movedim(3, 1)
        return picked / 255 if picked.dtype == torch.uint8 else picked.float()


class Pictures(NamedTuple):
    photos: Pool
    panoramas: Pool  # HDR, latitude-longitude
    views: Pool  # any other HDR


class Shelf:
    """The decoded pictures of a run. One process calls `stock`; then all may call `split`."""

    def __init__(self, folder: Path, side: int) -> None:
        self.folder, self.side = folder, side
        self.index = folder / "index.json"

    def stock(self, photos: Path, hdr: Path | None, tell: Callable[[str], None]) -> None:
        photo_files = _find(photos, PHOTO_SUFFIXES)
        hdr_files = _find(hdr, HDR_SUFFIXES) if hdr else {}
        files = photo_files | hdr_files
        stamps = [(name, f.stat().st_size, f.stat().st_mtime_ns) for name, f in files.items()]
        key = _digest(repr((self.side, stamps)))
        if self.index.exists() and json.loads(self.index.read_text())["key"] == key:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self.index.unlink(missing_ok=True)
        tell(f"Reading {len(files)} pictures.")
        counts = self._decode(list(photo_files.values()), list(hdr_files.values()), tell)
        if counts["photos"] < FEWEST_PHOTOS:
            raise OptionError(
                f"Training needs at least {FEWEST_PHOTOS} photos, and {photos} has "
                f"{counts['photos']} that can be read."
            )
        if hdr and not counts["panoramas"] + counts["views"]:
            raise OptionError(f"{hdr} has no .exr or .hdr file that can be read.")
        write_whole(self.index, json.dumps({"key": key, "counts": counts}).encode())

    def split(self) -> tuple[Pictures, Pictures]:
        """For training, and for validation: a tenth of each pool, at most 256 pictures."""
        counts = json.loads(self.index.read_text())["counts"]
        training, validation = [], []
        for name in Pictures._fields:
            count = counts[name]
            dtype = np.uint8 if name == "photos" else np.float16
            shape = (count, *self._size(name), 3)
            pixels = (
                np.memmap(self.folder / name, dtype, "r", shape=shape) if count else np.empty(0)
            )
            held = min(256, max(count // 10, 2 if count >= FEWEST_PHOTOS else 0))
            validation.append(Pool(pixels, list(range(held))))
            training.append(Pool(pixels, list(range(held, count))))
        return Pictures(*training), Pictures(*validation)

    def _size(self, pool: str) -> tuple[int, int]:
        if pool == "panoramas":
            return 2 * self.side, 4 * self.side
        return self.side, round(self.side * CANVAS_ASPECT)

    def _decode(
        self, photos: list[Path], hdr: list[Path], tell: Callable[[str], None]
    ) -> dict[str, int]:
        def read(path: Path) -> tuple[str, Pixels] | None:
            try:
                return (
                    self._read_hdr(path)
                    if path.suffix.lower() in HDR_SUFFIXES
                    else self._read_photo(path)
                )
            except ImportError:
                raise
            except Exception as error:  # each decoder has errors of its own
                tell(f"Skipping {path}: {error}")
                return None

        counts = dict.fromkeys(Pictures._fields, 0)
        for name in counts:
            (self.folder / name).write_bytes(b"")
        with ThreadPoolExecutor(min(16, os.cpu_count() or 1)) as threads:
            for name, pixels in filter(None, threads.map(read, photos + hdr)):
                with (self.folder / name).open("ab") as file:
                    file.write(pixels.tobytes())
                counts[name] += 1
        return counts

    def _read_photo(self, path: Path) -> tuple[str, Pixels]:
        height, width = self._size("photos")
        with Image.open(path) as file:
            file.draft("RGB", (2 * width, 2 * width))
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I;16"):  # Pillow would clip it to 8 bits, not scale it
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        # An upright photo is cut nearer its top, where the sky is.
        fitted = ImageOps.fit(
            image.convert("RGB"), (width, height), Image.Resampling.LANCZOS, centering=(0.5, 0.35)
        )
        return "photos", np.asarray(fitted)

    def _read_hdr(self, path: Path) -> tuple[str, Pixels]:
        from glowhdr.hdr_files import read_hdr  # only these need the formats' packages

        radiance = torch.from_numpy(read_hdr(path)).nan_to_num(0, 65504, 0).clamp(min=0)
        height, width = radiance.shape[:2]
        name = "panoramas" if width == 2 * height else "views"
        if name == "views":
            rows, columns = (
                min(height, round(width / CANVAS_ASPECT)),
                min(width, round(height * CANVAS_ASPECT)),
            )
            top, left = (height - rows) // 3, (width - columns) // 2
            radiance = radiance[top : top + rows, left : left + columns]
        # Shrunk as light, so that a sun keeps its energy.
        small = F.interpolate(
            radiance.movedim(2, 0)[None], self._size(name), mode="bilinear", antialias=True
        )[0].movedim(0, 2)
        if not small.any():
            raise ValueError("it is black")
        # Any unit will do: it is scaled to its median, which keeps half floats precise.
        stops = (small / small[small > 0].median()).clamp(min=2**-16).log2()
        return name, stops.half().numpy()


def _find(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """Shuffled by a hash of the name, so that new files hardly change what is held out."""
    found = {
        path.relative_to(folder).as_posix(): path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.name.startswith(".")
        and path.is_file()
        # Sample sheets are no training data, should a run lie inside the folder.
        and not path.parent.match("*.run/sheets")
    }
    return {name: found[name] for name in sorted(found, key=_digest)}


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
