"""Free draws in wide white areas: a sky gets clouds, and a wall is kept calm.

Nothing in the photo says what was there, and the network answers with a mottle. It keeps its say on
the level and the colour.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from glowhdr.arrays import (
    Array,
    blur,
    channel_max,
    channel_min,
    from_half,
    in_parallel,
    resize,
    smoothstep,
    to_half,
)
from glowhdr.methods.clouds import paint_clouds
from glowhdr.methods.survey import Survey
from glowhdr.methods.working import MOST_STOPS
from glowhdr.networks.sky import SURE, sky_chance

_SMALLEST = 0.03  # of the frame
_NEAR, _FAR = 8, 24  # cells of the working picture
_WALL_CALM = 0.75
_FULL_CONTRAST = 0.95  # The darkest cloud lies nearly so many stops down, and must stay white.


@dataclass(frozen=True)
class Expanses:
    """The arrays are [h, w] at the working size, 0 to 1."""

    white: Array
    sky: Array
    wall: Array  # or any other white that is not sky

    def calmed(self, stops: Array) -> Array:
        """The network's [n, h, w, 3], with no more than the broad differences of its free draws."""
        likeliest, *free = (blur((each + 0.1) * self.white[..., None], _FAR) for each in stops)
        # A factor, and not a sum, leaves no step where the clipping begins.
        smooth = stops[0] * (np.stack(free) + 1e-4) / (likeliest + 1e-4)
        calm = np.maximum(self.sky, _WALL_CALM * self.wall)[..., None]
        return np.concatenate([stops[:1], stops[1:] + (smooth - stops[1:]) * calm])

    def clouded(self, gain_maps: list[Array], seed: int) -> list[Array]:
        """The candidates' gain maps, with other clouds in each free draw."""
        by_row = (self.sky * self.white).mean(1)
        if not by_row.any():
            return gain_maps
        skyline = np.searchsorted(by_row.cumsum(), 0.99 * by_row.sum()) / len(by_row)
        height, width = gain_maps[0].shape[:2]
        # The true horizon hides behind the skyline, and is seldom high in the frame.
        horizon = max(float(skyline) + 0.04, 0.55) * height
        sky = resize(self.sky, height, width)
        rows = int(np.flatnonzero(sky.any(1))[-1]) + 1
        span = 1.2 * (height * width) ** 0.5

        def paint(k: int) -> Array:
            clouds = paint_clouds(rows, width, span, horizon, np.random.default_rng((seed, k)))
            # They fade out toward sky that is not blown, and into a sun's glare.
            stops = from_half(gain_maps[k][:rows])
            level = channel_min(stops)
            contrast = (level / _FULL_CONTRAST).clip(0, 1) * (1 - 0.8 * smoothstep(level, 2.5, 5))
            stops += clouds * (sky[:rows] * contrast)[..., None]
            return np.concatenate([to_half(stops.clip(0, MOST_STOPS)), gain_maps[k][rows:]])

        return [gain_maps[0], *in_parallel(paint, range(1, len(gain_maps)))]


def find_expanses(survey: Survey, picture: Array, device: torch.device) -> Expanses | None:
    white = smoothstep(resize(survey.white, *picture.shape[:2]), 0.5, 0.9)
    if white.mean() < _SMALLEST:
        return None
    chance, nearby = resize(sky_chance(picture, device), *white.shape), blur(white, _NEAR)
    is_sky = smoothstep(blur(chance * white, _NEAR) / (nearby + 1e-4), SURE - 0.1, SURE + 0.1)
    # A small patch of white is the lit side of a cloud that the photo shows.
    sky = is_sky * smoothstep(blur(white * is_sky, _FAR), 0.1, 0.35)
    sky *= _cloudiness(picture, white * is_sky, chance)
    sky *= smoothstep((sky * white).mean(), _SMALLEST / 2, _SMALLEST)
    return Expanses(white, sky, (1 - is_sky) * smoothstep(nearby, 0.3, 0.7))


def _cloudiness(picture: Array, blown: Array, chance: Array) -> float:
    """0 where the white is a glow in a clear sky: clouds only there would look like a hole in it.
    1 where the rest of the sky shows clouds, or there is little of it."""
    darkest = channel_min(picture)
    # Away from the skyline, whose edges would pass for those of clouds.
    is_open = cv2.erode((channel_max(picture) > 0.6).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    is_shown = is_open & (chance > SURE) & (darkest < 0.96)
    if not is_shown.any():
        return 1
    relief = np.median(np.abs(blur(darkest, 1) - blur(darkest, 3))[is_shown])
    blown_share = blown.sum() / (blown.sum() + is_shown.sum())
    return float(max(smoothstep(blown_share, 0.5, 0.7), smoothstep(relief, 0.0014, 0.0024)))
