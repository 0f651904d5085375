"""The browser page and the API's reference, with every file served from here."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

PAGE = StaticFiles(directory=str(files("glowhdr_frontend") / "static"))
SWAGGER = StaticFiles(directory=str(files("fastapi_swagger") / "resources"))

OWN_FILES_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Trusted types make it an error to turn any string, a file's name for one, into markup.
PAGE_POLICY = f"{OWN_FILES_ONLY}; img-src 'self'; require-trusted-types-for 'script'"
# Swagger UI has its icons in its style sheet, and shows a fetched picture as a blob.
DOCS_POLICY = f"{OWN_FILES_ONLY}; img-src 'self' data: blob:"


async def send(
    request: Request, folder: StaticFiles, path: str, policy: str = PAGE_POLICY
) -> Response:
    response = await folder.get_response(path, request.scope)
    response.headers.update(
        {
            "Content-Security-Policy": policy,
            # Revalidated at each use, so that an upgrade never mixes old and new modules.
            "Cache-Control": "no-cache",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response


@router.get("/")
@router.get("/jobs/{id}")
async def page(request: Request) -> Response:
    return await send(request, PAGE, "index.html")


@router.get("/page/{path:path}")
async def page_file(request: Request, path: str) -> Response:
    return await send(request, PAGE, path)


@router.get("/docs")
async def docs(request: Request) -> Response:
    return await send(request, PAGE, "docs.html", DOCS_POLICY)


@router.get("/docs/swagger-ui{ending}")
async def docs_file(request: Request, ending: str) -> Response:
    return await send(request, SWAGGER, f"swagger-ui{ending}")
