"""Radiance RGBE. It has no alpha and no negative values."""

from pathlib import Path

import imagecodecs
import numpy as np

from glowhdr.compose import Composite
from glowhdr.export.credits import SOFTWARE, Credits
from glowhdr.options import ExportOptions
from glowhdr.primaries import REC709

# Common readers hold a header line in 128 bytes, and take what overflows for the next line.
_LONGEST_LINE = 120


def write(composite: Composite, credits: Credits, options: ExportOptions, path: Path) -> None:
    notes = {**credits.recipe, **{tag.name: value for tag, value in credits.tags.items()}}
    notes |= vars(credits.position) if credits.position else {}
    lines = [
        "#?RADIANCE",
        f"SOFTWARE={SOFTWARE}",
        *(f"# {name}: {value}" for name, value in notes.items()),
        "PRIMARIES=" + " ".join(map(str, REC709)),
        "FORMAT=32-bit_rle_rgbe",
        "",
        f"-Y {composite.height} +X {composite.width}",
    ]
    with path.open("wb") as file:
        for line in lines:
            file.write(line.encode()[:_LONGEST_LINE].decode(errors="ignore").encode() + b"\n")
        for rows in composite.bands():
            light = np.maximum(composite.premultiplied(np.float32, rows)[..., :3], 0)
            file.write(imagecodecs.rgbe_encode(light, header=False, rle=True))
