"""Real HDR values for a viewer: the photo once, and each candidate as what it changes."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from glowhdr.errors import OptionError
from glowhdr_api.context import CandidateIndex, OwnJob
from glowhdr_api.layers import Layer, Region, draw_layer
from glowhdr_api.problems import problems
from glowhdr_api.sending import send_rendered

router = APIRouter(tags=["Results"])

MEDIA_TYPE = "application/octet-stream"
MAX_PIXELS = 4096 * 4096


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


async def send(request: Request, job: OwnJob, k: int | None, window: Window) -> Response:
    layer = Layer(k, *window.within(job.width, job.height), job.options["response"])
    return await send_rendered(request, job, draw_layer, layer, media_type=MEDIA_TYPE, masked=False)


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
