"""Inversion by encoder: the guided prior reads the photo once, and draws each candidate."""

import numpy as np
import torch

from glowhdr.arrays import Array
from glowhdr.methods import Progress, resolve_prior
from glowhdr.methods.expanses import find_expanses
from glowhdr.methods.panorama import Rebuild, rebuild_frame
from glowhdr.methods.sun_disc import find_sun
from glowhdr.methods.survey import Survey
from glowhdr.methods.working import lift, working_picture
from glowhdr.networks.device import pick_device
from glowhdr.networks.guided import draw_stops
from glowhdr.networks.load import load_generator
from glowhdr.networks.sky import sky_chance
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
        progress(0.8)
        if size:  # Only a panorama asks for one. It has a sun of its own, and no flat sky.
            return lift(survey, picture, stops)
        return _lift_flat(survey, picture, stops, options.seed, generator.device)

    return rebuild_survey


def _lift_flat(
    survey: Survey, picture: Array, stops: Array, seed: int, device: torch.device
) -> list[Array]:
    """With the sun and the clouds, which are too fine for the network to draw."""
    wide = find_expanses(survey, picture, device) if len(stops) > 1 else None
    if wide:
        maps = wide.clouded(lift(survey, picture, wide.calmed(stops)), seed)
    else:
        maps = lift(survey, picture, stops)
    sun = find_sun(survey, picture, stops[0], device)
    return [sun.added_to(gain_map) for gain_map in maps] if sun else maps


def warm_up(settings: LibrarySettings) -> str:
    device = pick_device(settings.device)
    generator = load_generator(resolve_prior(Options(), settings), device)
    white = np.ones((64, 64, 3), np.float32)
    draw_stops(generator, white, candidates=2, seed=0)
    sky_chance(white, device)
    return str(device)
