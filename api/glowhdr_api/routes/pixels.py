"""Real HDR values for a viewer: the photo once, and each candidate as what it changes.

A change is zero wherever nothing was rebuilt and smooth elsewhere, so it packs to a small part of
the photo's size, and a viewer can apply any exposure, strength or mask by itself.
"""

import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from glowhdr.errors import OptionError
from glowhdr.options import Response as CameraResponse
from glowhdr_api.context import CandidateIndex, OwnJob
from glowhdr_api.problems import problems
from glowhdr_api.rendering import Inputs
from glowhdr_api.sending import send_rendered

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

router = APIRouter(tags=["Results"])

MEDIA_TYPE = "application/octet-stream"
PACKING_VERSION = 1
CODES_PER_STOP = 100
TOE = 1 / 32  # codes are logarithmic above this value, and linear through zero below it
MAX_PIXELS = 4096 * 4096

Region = tuple[int, int, int, int]


class Window(BaseModel):
    """Which part of the frame, and how large."""

    model_config = ConfigDict(frozen=True)

    width: int = Field(1280, ge=1, le=8192, description="Shrink to this width; never enlarges.")
    region: str | None = Field(
        None,
        pattern=r"^[0-9]{1,6},[0-9]{1,6},[1-9][0-9]{0,5},[1-9][0-9]{0,5}$",
        description="`x,y,width,height` in full-size upright pixels; by default the whole frame.",
    )

    def within(self, frame_width: int, frame_height: int) -> tuple[int, Region]:
        """The width and region to render, once they are known to fit the frame and the limit."""
        x, y, w, h = (
            map(int, self.region.split(",")) if self.region else (0, 0, frame_width, frame_height)
        )
        if x + w > frame_width or y + h > frame_height:
            raise OptionError(
                f"The region {self.region} reaches outside the photo, "
                f"which is {frame_width} x {frame_height} pixels."
            )
        width = min(self.width, w)
        if width * width * h > MAX_PIXELS * w:
            raise OptionError(
                f"One call gives at most {MAX_PIXELS:,} pixels: ask for a smaller width or region."
            )
        return width, (x, y, w, h)


@cache
def code_table() -> "NDArray[np.int16]":
    """The code of every half float, by its bits."""
    import numpy as np

    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = np.nan_to_num(values).astype(np.float64)
    codes: NDArray[np.int16] = np.rint(
        np.arcsinh(finite / TOE) * CODES_PER_STOP / np.log(2)
    ).astype(np.int16)
    return codes


def pack(codes: "NDArray[np.int16]") -> bytes:
    """Codes [height, width, 3] in the layout that `photo_pixels` describes."""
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
    response: CameraResponse
    packing: int = PACKING_VERSION


def draw(inputs: Inputs, target: Path, layer: Layer) -> None:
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


async def send(request: Request, job: OwnJob, k: int | None, window: Window) -> Response:
    layer = Layer(k, *window.within(job.width, job.height), job.options["response"])
    return await send_rendered(request, job, draw, layer, media_type=MEDIA_TYPE, masked=False)


PACKED = {200: {"description": "Packed codes.", "content": {MEDIA_TYPE: {}}}}


@router.get(
    "/v1/jobs/{id}/pixels",
    summary="The photo's linear values",
    response_class=Response,
    responses=PACKED | problems(404, 410, 422),
)
async def photo_pixels(
    request: Request, job: OwnJob, window: Annotated[Window, Query()]
) -> Response:
    """The upload in linear Rec.709, for a viewer. It can be had while the job still waits.

    A code `c` stands for the value `sinh(c * ln(2) / 100) / 32`: a hundredth of a stop a step.

    The body is one zlib stream. In it are three little-endian uint32 (the layout's version, 1;
    width; height), then the low bytes and then the high bytes of 3 x width x height numbers `n`.
    The running sum of `(n >> 1) ^ -(n & 1)` gives three planes of codes, row by row: green,
    red minus green, and blue minus green.
    """
    return await send(request, job, None, window)


@router.get(
    "/v1/jobs/{id}/candidates/{k}/pixels",
    summary="What a candidate changes",
    response_class=Response,
    responses=PACKED | problems(404, 409, 410, 422),
)
async def candidate_pixels(
    request: Request, job: OwnJob, k: CandidateIndex, window: Annotated[Window, Query()]
) -> Response:
    """Packed like the photo's values. Add these codes to the photo's, of the same width and
    region, to get the candidate's: at full strength, and without the job's mask.
    """
    return await send(request, job, k, window)
