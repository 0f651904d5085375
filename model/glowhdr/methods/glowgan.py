"""Inversion by encoder: the guided prior reads the photo once, and draws each candidate."""

import numpy as np

from glowhdr.arrays import Array
from glowhdr.methods import Progress, resolve_prior
from glowhdr.methods.panorama import Rebuild, rebuild_frame
from glowhdr.methods.survey import Survey
from glowhdr.methods.working import lift, working_picture
from glowhdr.networks.device import pick_device
from glowhdr.networks.guided import draw_stops
from glowhdr.networks.load import load_generator
from glowhdr.options import Options
from glowhdr.photo.photo import Photo
from glowhdr.priors.catalog import PriorFile
from glowhdr.settings import LibrarySettings


def rebuild(
    photo: Photo, options: Options, prior: PriorFile, settings: LibrarySettings, progress: Progress
) -> list[Array]:
    return rebuild_frame(photo, options.panorama, rebuilder(options, prior, settings, progress))


def rebuilder(
    options: Options, prior: PriorFile, settings: LibrarySettings, progress: Progress
) -> Rebuild:
    generator = load_generator(prior, pick_device(settings.device))

    def rebuild_survey(survey: Survey, size: tuple[int, int] | None) -> list[Array]:
        picture = working_picture(survey, size)
        progress(0.2)
        stops = draw_stops(generator, picture, options.candidates, options.seed)
        progress(0.9)
        return lift(survey, picture, stops)

    return rebuild_survey


def warm_up(settings: LibrarySettings) -> str:
    device = pick_device(settings.device)
    generator = load_generator(resolve_prior(Options(), settings), device)
    draw_stops(generator, np.ones((64, 64, 3), np.float32), candidates=1, seed=0)
    return str(device)
