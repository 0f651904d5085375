"""A candidate as a file, and as an ordinary picture."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from glowhdr.export import FORMATS
from glowhdr.options import ExportOptions, FormatName
from glowhdr_api.context import CandidateIndex, OwnJob
from glowhdr_api.drawing import draw_file, draw_preview
from glowhdr_api.names import result_name
from glowhdr_api.problems import problems
from glowhdr_api.sending import binary, send_rendered

router = APIRouter(tags=["Results"], responses=problems(404, 409, 410, 416, 429, 507))

FILE_PATH = "/v1/jobs/{id}/candidates/{k}.{format}"
PREVIEW_PATH = "/v1/jobs/{id}/candidates/{k}/preview"


def _parameter(name: str) -> Any:
    """An export option as a query parameter, with the model's own limits and description."""
    schema = ExportOptions.model_json_schema()["properties"][name]
    return Query(
        ge=schema.get("minimum"), le=schema.get("maximum"), description=schema["description"]
    )


_DEFAULT = ExportOptions()
Strength = Annotated[float, _parameter("strength")]
Lossy = Annotated[bool, _parameter("lossy")]
Location = Annotated[bool, _parameter("location")]


async def _export(
    strength: Strength = _DEFAULT.strength,
    lossy: Lossy = _DEFAULT.lossy,
    location: Location = _DEFAULT.location,
) -> ExportOptions:
    return ExportOptions(strength=strength, lossy=lossy, location=location)


Export = Annotated[ExportOptions, Depends(_export)]


def _answers(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {
        200: binary(*media_types),
        206: {"description": "The range that was asked for", **binary(*media_types)},
        304: {"description": "Not modified"},
    }


@router.head(FILE_PATH, include_in_schema=False)
@router.get(
    FILE_PATH,
    response_class=Response,
    responses=_answers(*(format.media_type for format in FORMATS.values())),
)
async def download_candidate(
    request: Request, job: OwnJob, k: CandidateIndex, format: FormatName, export: Export
) -> Response:
    """The candidate at full size, with `ETag` and `Range`. It is rendered at the first download.

    Values are linear light with Rec.709 primaries, and 1.0 is the photo's white.
    """
    return await send_rendered(
        request,
        job,
        draw_file,
        k,
        format,
        export,
        media_type=FORMATS[format].media_type,
        filename=result_name(job.name, k, format),
        brief=False,
    )


@router.head(PREVIEW_PATH, include_in_schema=False)
@router.get(PREVIEW_PATH, response_class=Response, responses=_answers("image/jpeg"))
async def preview_candidate(
    request: Request,
    job: OwnJob,
    k: CandidateIndex,
    ev: Annotated[
        float | None,
        Query(
            ge=-20,
            le=20,
            description="A plain exposure in stops. Left out, highlights are brought into range.",
        ),
    ] = None,
    width: Annotated[
        int | None, Query(ge=1, description="Shrinks, never enlarges. Left out, full size.")
    ] = None,
    strength: Strength = _DEFAULT.strength,
    location: Location = _DEFAULT.location,
    download: Annotated[bool, Query(description="Have a browser save it, not show it.")] = False,
) -> Response:
    """An ordinary JPEG of the candidate, for screens without HDR. It is not the HDR result."""
    width = width if width and width < job.width else None
    return await send_rendered(
        request,
        job,
        draw_preview,
        k,
        ev,
        width,
        ExportOptions(strength=strength, location=location),
        media_type="image/jpeg",
        filename=result_name(job.name, k, "preview") if download else None,
        brief=width is not None,
    )
