"""A photo, or what a candidate changes in it, as packed codes for a viewer.

A change is zero wherever nothing was rebuilt and smooth elsewhere, so it packs to a small part of
the photo's size, and a viewer can apply any exposure, strength or mask by itself.
"""

import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from glowhdr.options import Response
from glowhdr_api.rendering import Inputs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PACKING_VERSION = 1
CODES_PER_STOP = 100
TOE = 1 / 32  # codes are logarithmic above this value, and linear through zero below it

Region = tuple[int, int, int, int]


@cache
def code_table() -> "NDArray[np.int16]":
    """The code of every half float, by its bits."""
    import numpy as np

    from glowhdr.arrays import HALF_VALUES

    codes: NDArray[np.int16] = np.rint(
        np.arcsinh(HALF_VALUES / TOE) * CODES_PER_STOP / np.log(2)
    ).astype(np.int16)
    return codes


def pack(codes: "NDArray[np.int16]") -> bytes:
    """Codes [height, width, 3] in the layout that the route `photo_pixels` describes."""
    import imagecodecs
    import numpy as np

    height, width, _ = codes.shape
    red, green, blue = np.moveaxis(codes, 2, 0)
    planes = np.stack([green, red - green, blue - green]).ravel()
    steps = np.diff(planes, prepend=np.int16(0))
    folded = ((steps << 1) ^ (steps >> 15)).view(np.uint16)
    low, high = folded.astype(np.uint8), (folded >> 8).astype(np.uint8)
    body = b"".join([struct.pack("<3I", PACKING_VERSION, width, height), low.data, high.data])
    return bytes(imagecodecs.deflate_encode(body, level=1))


@dataclass(frozen=True)
class Layer:
    """All that decides an answer's bytes, besides the job. Its ETag is made from this."""

    candidate: int | None
    width: int
    region: Region
    response: Response
    packing: int = PACKING_VERSION


def draw_layer(inputs: Inputs, target: Path, layer: Layer) -> None:
    import numpy as np

    from glowhdr.gainmap import GainMap, Provenance
    from glowhdr.result import Candidate

    def codes_of(candidate: Candidate) -> "NDArray[np.int16]":
        radiance = candidate.radiance(width=layer.width, region=layer.region, dtype=np.float16)
        return code_table().take(radiance.view(np.uint16))

    # No gain, but the job's response: what any of its candidates gives at strength 0.
    blank = GainMap(np.zeros((1, 1, 3), np.float16), Provenance("", "", "", 0, 0, layer.response))
    codes = codes_of(Candidate(inputs.photo(), blank))
    if layer.candidate is not None:
        codes = codes_of(inputs.candidate(layer.candidate)) - codes
    target.write_bytes(pack(codes))
