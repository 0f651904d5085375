"""The fine scale: lamps and glints that are too small for the network to see."""

import cv2
import numpy as np

from glowhdr.arrays import Array, blur, channel_max, channel_min
from glowhdr.methods.survey import Survey

# Stops for each stop that the surroundings lie under white: for a point, and what a light that
# fills its neighbourhood adds. Fitted to the small lights in the training panoramas.
_POINT, _EXTENT = 0.35, 1.1
_DARKEST_SURROUND = 1 / 16
_MOST_STOPS = 4
_MOST_COLOUR = 0.6  # stops


def small_lights(survey: Survey) -> Array:
    """Stops, [h, w, 3]. The larger a light and the darker its surroundings, the brighter it is."""
    surround = blur(channel_max(survey.light), 8).clip(_DARKEST_SURROUND, 1)
    level = -np.log2(surround) * (_POINT + _EXTENT * blur(survey.white, 1))
    # A light has the colour of its own glow.
    glow = cv2.log(blur(survey.light, 1) + 0.02)
    colour = ((glow - channel_min(glow)[..., None]) * 0.5).clip(0, _MOST_COLOUR)
    # Where no pixel is white, the channel that is not clipped says that the light is modest.
    has_white = cv2.dilate(survey.white, np.ones((3, 3), np.uint8)) > 0
    stops: Array = colour + (level.clip(0, _MOST_STOPS) * has_white)[..., None]
    return stops
