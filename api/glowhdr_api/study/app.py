"""Trials out, votes in. No answer names a method, so the study stays blind."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from fastapi import FastAPI, Query, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import AfterValidator, BaseModel, StringConstraints

from glowhdr.study.plan import PROMPTS, TRUTH, Plan, Trial, picture_path
from glowhdr.study.votes import Side, Vote, add_vote, read_votes
from glowhdr_api import page
from glowhdr_api.guard import FORM_BYTES, check_local, check_origin
from glowhdr_api.problems import ProblemError, handle_problems, problem_response

_FILES = StaticFiles(directory=str(files("glowhdr_frontend") / "study"))

# "Ann " tomorrow is the "ann" of today.
Observer = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=60, pattern=r"^\P{C}*$"),
    AfterValidator(str.casefold),
    Query(),
]


class Standing(BaseModel):
    done: int
    total: int
    trial: int | None  # the next; None at the end
    prompt: str | None


class Choice(BaseModel):
    side: Side
    simulated: bool = True  # The page says otherwise, unless a program drives it.


def create_app(folder: Path) -> FastAPI:
    plan, lock = Plan.read(folder), Lock()
    trials_of = lru_cache(64)(plan.trials)
    answered = defaultdict[str, set[Trial]](set)
    for vote in read_votes(folder):
        answered[vote.observer].add(vote.trial)

    def trial_at(observer: str, number: int) -> Trial:
        if not 0 <= number < len(trials_of(observer)):
            raise ProblemError("not-found", f"There is no trial {number}.")
        return trials_of(observer)[number]

    app = FastAPI(openapi_url=None, max_body_size=FORM_BYTES, telemetry={"auto_configure": False})
    handle_problems(app)
    app.middleware("http")(_guard)

    @app.get("/trials/next")
    def standing(observer: Observer) -> Standing:
        trials, done = trials_of(observer), answered.get(observer, set())
        number = next((n for n, trial in enumerate(trials) if trial not in done), None)
        prompt = None if number is None else PROMPTS[trials[number].question]
        return Standing(done=len(done), total=len(trials), trial=number, prompt=prompt)

    @app.get("/trials/{number}/{place}.png")
    def picture(observer: Observer, number: int, place: Literal[Side, "middle"]) -> Response:
        trial = trial_at(observer, number)
        method = {"left": trial.left, "middle": TRUTH, "right": trial.right}[place]
        path = picture_path(folder, trial.question, trial.scene, method)
        return Response(path.read_bytes(), media_type="image/png")

    @app.put("/trials/{number}/vote")
    def cast(observer: Observer, number: int, choice: Choice) -> Standing:
        trial = trial_at(observer, number)
        with lock:
            if trial not in answered[observer]:
                add_vote(folder, Vote(observer=observer, trial=trial, **choice.model_dump()))
                answered[observer].add(trial)
        return standing(observer)

    @app.get("/")
    async def front(request: Request) -> Response:
        return await page.send(request, _FILES, "index.html")

    # At the same places as in the package, so that the modules' relative imports hold.
    @app.get("/{part}/{path:path}")
    async def file(request: Request, part: Literal["static", "study"], path: str) -> Response:
        return await page.send(request, _FILES if part == "study" else page.PAGE, path)

    return app


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        check_local(request.headers)
        check_origin(request.method, request.headers, ())
        response = await answer(request)
    except Exception as error:
        return problem_response(error)
    # The same address shows another picture in the next study.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
