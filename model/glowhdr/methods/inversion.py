"""Inversion by optimisation: an unguided prior is fitted to the photo, step by step."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from importlib import import_module
from threading import Thread
from typing import TypeVar

from glowhdr.arrays import Array
from glowhdr.inversion.fit import Steps
from glowhdr.inversion.invert import invert
from glowhdr.inversion.perceptual import Perceptual, load_perceptual
from glowhdr.methods import Progress, resolve_prior
from glowhdr.methods.panorama import rebuild_frame
from glowhdr.methods.survey import Survey
from glowhdr.methods.working import lift, working_picture
from glowhdr.networks.device import pick_device
from glowhdr.networks.guided import draw_stops
from glowhdr.networks.load import load_generator
from glowhdr.options import Options
from glowhdr.photo.photo import Photo
from glowhdr.priors.catalog import PriorFile
from glowhdr.settings import LibrarySettings

T = TypeVar("T")


def rebuild(
    photo: Photo, options: Options, prior: PriorFile, settings: LibrarySettings, progress: Progress
) -> list[Array]:
    device = pick_device(settings.device)

    def set_up() -> Perceptual:
        import_module("torch._dynamo")  # torch's first optimiser would, for a second or two
        return load_perceptual(settings.vgg_weights, device)

    metric = _while_reporting(set_up, lambda: progress(0))

    def rebuild_survey(survey: Survey, size: tuple[int, int] | None) -> list[Array]:
        picture, estimate = working_picture(survey, size), None
        if options.anchor:
            progress(0)
            guided = load_generator(resolve_prior(Options(), settings), device)
            estimate = draw_stops(guided, picture, candidates=1, seed=0)[0]
        progress(0)
        stops = invert(
            load_generator(prior, device),
            metric,
            picture,
            estimate,
            candidates=options.candidates,
            seed=options.seed,
            steps=Steps(options.latent_steps, options.tuning_steps),
            progress=lambda share: progress(0.99 * share),
        )
        return lift(survey, picture, stops)

    return rebuild_frame(photo, options.panorama, rebuild_survey)


def _while_reporting(work: Callable[[], T], report: Callable[[], None]) -> T:
    """A first download takes minutes, and a job must stay alive and cancellable meanwhile."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    # Not an executor's thread, for which an interrupted program would wait at exit.
    Thread(target=run, daemon=True).start()
    while not wait([future], timeout=0.25).done:
        report()
    return future.result()
