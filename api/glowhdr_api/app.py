"""Puts the gateway together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from glowhdr_api import page
from glowhdr_api.context import Services
from glowhdr_api.guard import Guard
from glowhdr_api.problems import handle_problems, problems
from glowhdr_api.reporting import Reporting
from glowhdr_api.routes import (
    archive,
    downloads,
    jobs,
    lit,
    masks,
    methods,
    operations,
    pixels,
    session,
    uploads,
)

DESCRIPTION = """\
Upload an overexposed photo, wait for its job, and download HDR candidates.

A result is linear light with Rec.709 primaries, and 1.0 is the photo's white. What is rebuilt is
invented: it is plausible, not measured. Every error is `application/problem+json` (RFC 9457).
"""
# Tried in this order, so polling comes first.
_API = (jobs, uploads, downloads, archive, masks, pixels, lit, methods, session, operations)
_EXPOSED_HEADERS = ("Content-Disposition", "Content-Range", "ETag", "Location", "Retry-After")


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """`Guard` checks keys before routing, so FastAPI doesn't know of them."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}] + ([] if self.state.keys_required else [{}])
        return schema


def create_app(services: Services) -> FastAPI:
    settings = services.settings
    app = _App(
        title="GlowHDR",
        version=version("glowhdr"),
        description=DESCRIPTION,
        lifespan=lambda _: services.running(),
        docs_url=None,  # the stock pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,  # behind a TLS proxy, the redirect would lead to http://
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.services, app.state.keys_required = services, settings.keys_required
    services.metrics.register(operations.StateCollector(services))
    handle_problems(app)
    for module in _API:
        app.include_router(module.router, responses=problems(400, 401, 403, 422, 500, 503))
    app.include_router(page.router)

    # From the inside out.
    app.add_middleware(Guard, settings=settings, keys=services.backend.keys)
    app.add_middleware(Reporting, registry=services.metrics)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=_EXPOSED_HEADERS,
        )
    return app
