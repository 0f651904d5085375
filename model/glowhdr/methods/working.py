"""Down to a network's working size, and from its answer back up to a gain map."""

import cv2
import numpy as np

from glowhdr.arrays import Array, blur, channel_max, in_parallel, resize, smoothstep, to_half
from glowhdr.methods.hue import steady_hue
from glowhdr.methods.lights import small_lights
from glowhdr.methods.survey import Survey
from glowhdr.transfer import srgb_encode

_WORKING_AREA = 384 * 288
MOST_STOPS = 15.9  # what a half float holds
# How little of the network's answer nearby still outweighs the estimate for small lights.
_FAINTEST_TRUST = 0.005
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def working_size(survey: Survey) -> tuple[int, int]:
    """About the photo's shape, in multiples of 32."""
    scale = (_WORKING_AREA / survey.bright.size) ** 0.5
    rows, columns = (int(np.clip(round(n * scale / 32), 2, 48)) for n in survey.bright.shape)
    return 32 * rows, 32 * columns


def working_picture(survey: Survey, size: tuple[int, int] | None = None) -> Array:
    """float32 [h, w, 3], sRGB-encoded, 1 at the photo's white."""
    size = size or working_size(survey)
    # Mixed with something dark, a clipped pixel counts for more than white, as it would have in a
    # smaller camera. In a smooth glow that would make a step, so there only noise is lifted.
    unmixed = resize(resize(survey.bright, *size), *survey.bright.shape)
    unmixed = smoothstep(cv2.erode(unmixed, _NEIGHBOURS), 0.85, 1)[..., None]
    excess = survey.clipped**2 * (1 - unmixed * (1 - smoothstep(survey.light, 0.94, 0.985)))
    excess *= 0.5 * _enlargement(survey, size, full_at=3)
    return srgb_encode(resize(survey.light + excess, *size).clip(0, 1))


def lift(survey: Survey, picture: Array, stops: Array) -> list[Array]:
    """Each gain map's stops, from a network's [n, h, w, 3] for the working picture.

    The network's values fall off toward a dark edge, which at full size would be a halo. So they
    are trusted only in cells with nothing dark mixed in, and spread from there over the edge.
    """
    size = picture.shape[:2]
    light, clipped = resize(survey.light, *size), resize(survey.clipped, *size)
    # The priors learnt their gain times this ramp.
    ramp = ((picture - 0.94) / 0.04).clip(0, 1)
    takes_gain = clipped / np.maximum(channel_max(clipped), 0.02)[..., None]
    freedom = takes_gain * np.maximum(ramp, smoothstep(light, 0.86, 0.93))

    # At the network's own size its edges are right as they are.
    enlargement = _enlargement(survey, size, full_at=5)
    unmixed = smoothstep(resize(survey.bright, *size), 0.85, 1)
    trust = unmixed + 0.8 * enlargement * (cv2.erode(unmixed, _NEIGHBOURS) - unmixed)
    trust += 0.05 * channel_max(ramp)

    def spread(values: Array) -> Array:
        own = blur(values, 0.6 * enlargement) if enlargement else values
        return own + blur(values, 1) / 4 + blur(values, 3) / 16 + blur(values, 10) / 32

    reach = spread(trust) + _FAINTEST_TRUST
    shape = survey.bright.shape
    unseen = small_lights(survey) * resize(_FAINTEST_TRUST / reach, *shape)[..., None]
    # Zero wherever no pixel takes it, so that the map is small and its peak means something.
    is_used = cv2.dilate(channel_max(survey.clipped), _NEIGHBOURS, iterations=2) > 0

    def lift_one(draw: Array) -> Array:
        steadied = steady_hue(light, draw * ramp * takes_gain, freedom, np.maximum(unmixed, 0.3))
        seen = spread(steadied * trust[..., None]) / reach[..., None]
        both = resize(seen, *shape, cubic=True) + unseen
        return to_half(cv2.copyTo(both.clip(0, MOST_STOPS), is_used.view(np.uint8)))

    return in_parallel(lift_one, stops)


def _enlargement(survey: Survey, size: tuple[int, ...], full_at: float) -> float:
    """0 for a photo of the working size or less, and 1 from `full_at` times its sides."""
    zoom = (survey.pixels_a_cell * survey.bright.size / (size[0] * size[1])) ** 0.5
    return float(np.clip((zoom - 1) / (full_at - 1), 0, 1))
