"""A latitude-longitude panorama: closed at the wrap and the poles, and with a sun that lights."""

from collections.abc import Callable

import cv2
import numpy as np

from glowhdr.arrays import LN2, Array, blur, from_half, resize, smoothstep, to_half
from glowhdr.methods import sun
from glowhdr.methods.clues import GRID, clues, rays
from glowhdr.methods.survey import Survey, survey_of
from glowhdr.methods.working import MOST_STOPS
from glowhdr.photo.photo import Photo
from glowhdr.primaries import LUMA

# The network sees an eighth of the way round again at each side.
_WORKING_SIZE = (256, 512 + 2 * 64)
_POLAR_CAP = np.radians(15)
_SUN_SIGMA = np.radians(0.25)
_LOW_SUN, _HIGH_SUN = np.array([[1.3, 0.95, 0.55], [1.04, 1, 0.9]], np.float32)
_MOST_STRETCH = 2


# Gain maps for a survey, by a network at the given size or else its own.
Rebuild = Callable[[Survey, tuple[int, int] | None], list[Array]]


def rebuild_frame(photo: Photo, panorama: bool | None, rebuild: Rebuild) -> list[Array]:
    """As a panorama if the caller says that it is one, or else if the file does."""
    is_panorama = photo.metadata.is_panorama if panorama is None else panorama
    survey = survey_of(photo)
    if not is_panorama:
        return rebuild(survey, None)
    maps = _restore_energy(closed_maps(survey, rebuild), survey)
    return [to_half(stops.clip(0, MOST_STOPS)) for stops in maps]


def closed_maps(survey: Survey, rebuild: Rebuild) -> list[Array]:
    """The network's gain maps in float32, with no seam."""
    margin = survey.bright.shape[1] // 8

    def wrapped(plane: Array) -> Array:
        return cv2.copyMakeBorder(plane, 0, 0, margin, margin, cv2.BORDER_WRAP)

    planes = survey.light, survey.clipped, survey.white, survey.bright
    light, clipped, white, bright = map(wrapped, planes)
    maps = rebuild(Survey(light, clipped, white, bright, survey.pixels_a_cell), _WORKING_SIZE)
    return [_close_poles(_close_wrap(from_half(stops), margin), survey) for stops in maps]


def on_grid(survey: Survey, stops: Array) -> tuple[Array, Array]:
    """The photo's light, and the luminance that a gain map adds to it."""
    gained = resize(survey.clipped * (cv2.exp(stops * LN2) - 1), *GRID) @ LUMA
    return resize(survey.light, *GRID), gained.clip(0)


def _close_wrap(stops: Array, margin: int) -> Array:
    """The two answers for the columns round the wrap fade into each other."""
    width = stops.shape[1] - 2 * margin
    fade = smoothstep(np.linspace(0, 1, 2 * margin, dtype=np.float32), 0.25, 0.75)[:, None]
    stops[:, : 2 * margin] += (stops[:, width:] - stops[:, : 2 * margin]) * (1 - fade)
    return np.roll(stops[:, :width], -margin, axis=1)


def _close_poles(stops: Array, survey: Survey) -> Array:
    """A pole is one point, so toward it each row goes over into its own mean."""
    polar = (np.arange(len(stops), dtype=np.float32) + 0.5) * np.pi / len(stops)
    nearness = 1 - smoothstep(np.minimum(polar, np.pi - polar), _POLAR_CAP / 8, _POLAR_CAP)
    rows = nearness > 0
    clipped = survey.clipped[rows]
    means = (stops[rows] * clipped).sum(1, keepdims=True) / (clipped.sum(1, keepdims=True) + 1e-3)
    stops[rows] += (means - stops[rows]) * nearness[rows, None, None]
    return stops


def _restore_energy(maps: list[Array], survey: Survey) -> list[Array]:
    """A network that is right for most pixels is far too dim for the few that light the scene."""
    light, gained = on_grid(survey, maps[0])
    direction = sun.locate(light, gained)
    if direction is None:
        return maps
    in_sun, elsewhere = sun.energies(clues(light, gained, direction))
    left = _energy(survey.light)
    # A faint estimate means doubt that there is a sun at all; it then goes to the other lights.
    certainty = float(smoothstep(in_sun, 0.2, 0.45))
    disc = _disc(survey, direction, certainty * in_sun * left) if certainty else 0
    wanted = left * (elsewhere + (1 - certainty) * in_sun)
    # The likeliest scene sets the stretch for all, so that the free draws keep their differences.
    stretch = _stretch(maps[0], survey, wanted)
    return [cv2.log(cv2.exp(stops * (stretch * LN2)) + disc) / LN2 for stops in maps]


def _energy(light: Array) -> float:
    """The mean luminance over the sphere."""
    rows = light.mean(1) @ LUMA
    return float(np.average(rows, weights=np.sin((np.arange(len(rows)) + 0.5) * np.pi / len(rows))))


def _stretch(stops: Array, survey: Survey, wanted: float) -> float:
    """The factor on the stops that gives the wanted energy."""
    stops, clipped = stops[::2, ::2] * LN2, survey.clipped[::2, ::2]
    factors = np.linspace(1, _MOST_STRETCH, 6)
    lost = np.log([_energy(clipped * (cv2.exp(stops * float(f)) - 1)) + 1e-9 for f in factors])
    return float(np.interp(np.log(wanted + 1e-9), lost, factors))


def _disc(survey: Survey, direction: Array, energy: float) -> Array:
    """Linear gain, [h, w, 3]: a small Gaussian, widened until a half float holds its peak."""
    height = len(survey.white)
    directions, _ = rays(*survey.white.shape)
    # The whitest spot near the coarse direction.
    whiteness = survey.white * (1 + blur(survey.white, 2))
    spot = (whiteness * cv2.exp((directions @ direction - 1) * 2000)).argmax()
    squared_angle = 2 - 2 * directions @ directions.reshape(-1, 3)[spot]
    colour = _LOW_SUN + (_HIGH_SUN - _LOW_SUN) * smoothstep(direction[1], 0, 0.5)
    cell = np.pi / height
    for sigma in max(_SUN_SIGMA, cell) * 1.15 ** np.arange(20):
        disc = cv2.exp(squared_angle * float(-0.5 / sigma**2))[..., None] * colour
        # Interpolating stops between cells rounds a bell's top off by this much.
        kept = np.exp(-((cell / sigma) ** 2) / 6) if survey.pixels_a_cell > 1 else 1
        disc *= energy / (kept * _energy(disc * survey.white[..., None]) + 1e-12)
        if disc.max() < 2 ** (MOST_STOPS - 0.1):
            break
    return np.where(survey.white[..., None] > 0, disc, 0)
