"""Keeps a rebuilt highlight's hue steady.

Channels clip one after another, and a small error in one's gain shows as a pink or green ring. Real
highlights change in brightness and saturation far faster than in hue.
"""

import cv2
import numpy as np

from glowhdr.arrays import LN2, Array, blur, channel_max, smoothstep

# Two directions of colour at right angles to grey: red against blue, and green against both.
_OPPONENTS = (np.array([[1, 0, -1], [-1, 2, -1]]) / np.sqrt([[2], [6]])).astype(np.float32)
_REACH = 16  # cells
_DAMPING = 0.02
_SUM = np.ones((1, 3), np.float32)


def steady_hue(light: Array, stops: Array, freedom: Array, trust: Array) -> Array:
    """Move each cell's free channels until its hue is that of the highlights round it.

    `light` is linear, and `freedom` says which channels may take a gain; both are [h, w, 3], as
    `stops` is. `trust` is [h, w].
    """
    # In cube roots, one hue looks the same at every saturation.
    floor = cv2.exp(cv2.log(light + 0.01) / 3)
    colour: Array = floor * cv2.exp(stops * (LN2 / 3))
    across, agreement = _hue_axis(colour, trust)
    push = across * freedom
    step = push * (agreement / (cv2.transform(push * across, _SUM) + _DAMPING))[..., None]
    # Twice, since a channel that meets its floor leaves the rest to the others.
    for _ in range(2):
        colour = cv2.max(floor, colour - step * cv2.transform(colour * across, _SUM)[..., None])
    return cv2.log(colour / floor) * (3 / LN2)


def _hue_axis(colour: Array, trust: Array) -> tuple[Array, Array]:
    """The RGB direction across the prevailing hue, and how clearly one prevails.

    Angles are doubled, so that an amber sun and the blue sky beside it agree.
    """
    top = channel_max(colour)
    warm, green = cv2.split(cv2.transform(colour, _OPPONENTS))
    weight = trust * smoothstep(top, 0.8, 0.965) / top**2
    moments = cv2.merge([warm**2 - green**2, 2 * warm * green, warm**2 + green**2])
    cosine, sine, total = cv2.split(blur(moments * weight[..., None], _REACH))
    length, angle = cv2.cartToPolar(cosine, sine)
    normal = cv2.merge([-np.sin(angle / 2), np.cos(angle / 2)])
    return cv2.transform(normal, _OPPONENTS.T.copy()), smoothstep(length / (total + 1e-6), 0.3, 0.7)
