"""What the server offers."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from glowhdr.export import FORMATS
from glowhdr.methods import METHODS
from glowhdr.options import ExportOptions, Options
from glowhdr.priors.catalog import list_priors
from glowhdr_api.context import Context

router = APIRouter(tags=["Server"])


class MethodView(BaseModel):
    name: str = Field(examples=["glowgan"])
    summary: str
    default: bool
    slow: bool = Field(description="Slow methods wait in a queue of their own.")
    default_prior: str | None
    priors: list[str]
    options: dict[str, Any] = Field(description="The options that it heeds, as JSON Schema.")


class FormatView(BaseModel):
    name: str = Field(examples=["exr"])
    media_type: str = Field(examples=["image/x-exr"])
    summary: str


class Limits(BaseModel):
    max_bytes: int = Field(examples=[200_000_000])
    max_pixels: int = Field(examples=[150_000_000])
    result_ttl_seconds: float = Field(examples=[604_800])


class Offer(BaseModel):
    methods: list[MethodView]
    formats: list[FormatView]
    export_options: dict[str, Any] = Field(description="The options of a download, as JSON Schema.")
    limits: Limits


@router.get("/v1/methods")
def list_methods(services: Context) -> Offer:
    """The methods with their options and priors, the download formats, and the limits."""
    settings = services.settings
    priors = list_priors(settings)
    schemas = Options.model_json_schema()["properties"]
    methods = []
    for method in METHODS.values():
        names = [prior.name for prior in priors if prior.kind == method.prior_kind]
        prior = {
            "type": "string",
            "title": schemas["prior"]["title"],
            "description": schemas["prior"]["description"],
            "enum": names,
            "default": method.default_prior,
        }
        options = {name: prior if name == "prior" else schemas[name] for name in method.options}
        methods.append(
            MethodView(
                name=method.name,
                summary=method.summary,
                default=method.name == schemas["method"]["default"],
                slow=method.slow,
                default_prior=method.default_prior or None,
                priors=names,
                options={"type": "object", "properties": options},
            )
        )
    return Offer(
        methods=methods,
        formats=[FormatView.model_validate(f, from_attributes=True) for f in FORMATS.values()],
        export_options=ExportOptions.model_json_schema(),
        limits=Limits(
            max_bytes=settings.max_bytes,
            max_pixels=settings.max_pixels,
            result_ttl_seconds=settings.result_ttl,
        ),
    )
