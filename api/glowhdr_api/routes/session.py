"""Lets a browser hand over its key once. `<img>`, `EventSource` and links can't send headers."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from glowhdr_api.context import Context
from glowhdr_api.guard import COOKIE, SESSION_PATH, presented_key, unauthorized

router = APIRouter(tags=["Browser sign-in"])

COOKIE_SECONDS = 30 * 86_400
COOKIE_PATH = "/v1"


class Session(BaseModel):
    key_required: bool
    signed_in: bool


@router.get(SESSION_PATH, openapi_extra={"security": []})
async def get_session(request: Request, services: Context) -> Session:
    """Whether this server demands a key, and whether this request may use the API."""
    signed_in = request.state.owner is not None
    return Session(key_required=services.settings.keys_required, signed_in=signed_in)


@router.post(SESSION_PATH)
async def sign_in(request: Request, response: Response, services: Context) -> Session:
    """Turn the `Authorization` header into a cookie that scripts and other sites can't use."""
    if request.state.owner is None:
        raise unauthorized(request)
    if required := services.settings.keys_required:
        # Behind a proxy that ends TLS, only these headers tell.
        schemes = (request.headers.get(name, "") for name in ("origin", "x-forwarded-proto"))
        response.set_cookie(
            COOKIE,
            presented_key(request) or "",
            max_age=COOKIE_SECONDS,
            path=COOKIE_PATH,
            secure=any(scheme.startswith("https") for scheme in schemes),
            httponly=True,
            samesite="strict",
        )
    return Session(key_required=required, signed_in=True)


@router.delete(SESSION_PATH, openapi_extra={"security": []})
async def sign_out(response: Response, services: Context) -> Session:
    """Remove the cookie."""
    response.delete_cookie(COOKIE, path=COOKIE_PATH, httponly=True, samesite="strict")
    required = services.settings.keys_required
    return Session(key_required=required, signed_in=not required)
