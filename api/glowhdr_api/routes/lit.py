"""Objects in the light of a panorama's candidate."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from glowhdr.errors import OptionError
from glowhdr_api.context import CandidateIndex, OwnJob
from glowhdr_api.drawing import draw_spheres
from glowhdr_api.problems import problems
from glowhdr_api.sending import send_rendered

router = APIRouter(tags=["Results"])


class Spheres(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    size: int = Field(192, ge=16, le=512, description="Of each sphere, in pixels.")
    strength: float = Field(1, ge=0, le=2, description="0 gives the light of the photo as it was.")


@router.get(
    "/v1/jobs/{id}/candidates/{k}/spheres",
    summary="Three spheres in a panorama's light",
    response_class=Response,
    responses={200: {"description": "A picture.", "content": {"image/png": {}}}}
    | problems(404, 409, 410, 422),
)
async def lit_spheres(
    request: Request, job: OwnJob, k: CandidateIndex, view: Annotated[Spheres, Query()]
) -> Response:
    """A diffuse, a glossy and a mirror sphere, side by side. The exposure is that of the candidate
    at full strength, so that other strengths can be compared with it.
    """
    if abs(job.width / job.height - 2) >= 0.01:
        raise OptionError("Only a panorama, twice as wide as it is high, can light a sphere.")
    return await send_rendered(
        request, job, draw_spheres, k, view.size, view.strength, media_type="image/png"
    )
