"""RGB primaries, and the matrices between them."""

import numpy as np

from glowhdr.arrays import Array

# x and y of red, green, blue and white.
Chromaticities = tuple[float, ...]

_D65 = (0.3127, 0.329)
REC709: Chromaticities = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, *_D65)
REC2020: Chromaticities = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *_D65)
DISPLAY_P3: Chromaticities = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *_D65)
ADOBE_RGB: Chromaticities = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *_D65)

# The luminance of linear Rec.709.
LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)

# ITU-T H.273, table 2. Codes 0 and 2 say nothing.
BY_CICP_CODE: dict[int, Chromaticities] = {
    **dict.fromkeys((0, 1, 2), REC709),
    4: (0.67, 0.33, 0.21, 0.71, 0.14, 0.08, 0.31, 0.316),
    5: (0.64, 0.33, 0.29, 0.6, 0.15, 0.06, *_D65),
    **dict.fromkeys((6, 7), (0.63, 0.34, 0.31, 0.595, 0.155, 0.07, *_D65)),
    9: REC2020,
    11: (*DISPLAY_P3[:6], 0.314, 0.351),
    12: DISPLAY_P3,
    22: (0.63, 0.34, 0.295, 0.605, 0.155, 0.077, *_D65),
}

_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def conversion(source: Chromaticities, target: Chromaticities) -> Array:
    """The 3 x 3 matrix between two linear RGB spaces. White stays white."""
    matrix: Array = np.linalg.solve(_to_adapted_cones(target), _to_adapted_cones(source))
    return matrix


def _to_adapted_cones(chromaticities: Chromaticities) -> Array:
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = _BRADFORD @ np.stack([x, y, 1 - x - y])
    primaries, white = cones[:, :3], cones[:, 3]
    matrix: Array = primaries * np.linalg.solve(primaries, white) / white[:, None]
    return matrix
