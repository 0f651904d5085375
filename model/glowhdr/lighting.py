"""Image-based lighting: a white sphere under a latitude-longitude panorama.

The camera is orthographic and level, and looks at the panorama's centre.
"""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from glowhdr.arrays import Array, resize, shrink, spans

_TOWARD_CAMERA = np.array([0, 0, 1], np.float32)
# Enough for the narrowest lobe, which is 6 degrees wide in normals and 11 in light.
_LIGHT_ROWS, _SHADED_SIZE = 64, 48
_MOST_TILT = 1.5  # radians; Ward's lobe has no limit at the very rim
_MIRROR_SAMPLES = 2  # along each side of a pixel


def _diffuse(panorama: Array, size: int) -> Array:
    return _shaded(panorama, size, lambda normals, rays: (normals @ rays.T).clip(0) / np.pi)


def _glossy(panorama: Array, size: int, roughness: float) -> Array:
    """Ward's isotropic lobe (1992), with no diffuse part."""

    def ward(normals: Array, rays: Array) -> Array:
        halfway = rays + _TOWARD_CAMERA
        halfway /= np.linalg.norm(halfway, axis=1, keepdims=True)
        squared_tangent = 1 / np.maximum(normals @ halfway.T, 0.1) ** 2 - 1
        # The floor keeps the arithmetic clear of denormal numbers, which are slow.
        lobe = np.exp(np.maximum(squared_tangent / -(roughness**2), -40))
        slant = np.sqrt((normals @ rays.T).clip(0) / normals[:, 2:])
        share: Array = lobe * slant / (4 * np.pi * roughness**2)
        return share

    return _shaded(panorama, size, ward)


def _mirror(panorama: Array, size: int) -> Array:
    normals = _normals(size * _MIRROR_SAMPLES)
    x, y, z = np.moveaxis(2 * normals[..., 2:] * normals - _TOWARD_CAMERA, 2, 0)
    height, width = size * _MIRROR_SAMPLES, 2 * size * _MIRROR_SAMPLES
    across = (np.arctan2(x, -z) / (2 * np.pi) + 0.5) * width - 0.5
    down = (np.arccos(y.clip(-1, 1)) / np.pi * height - 0.5).clip(0, height - 1)
    light = resize(panorama, height, width)
    seen = cv2.remap(light, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return shrink(seen, size, size)


MATERIALS: dict[str, Callable[[Array, int], Array]] = {
    "diffuse": _diffuse,
    "satin": partial(_glossy, roughness=0.25),
    "glossy": partial(_glossy, roughness=0.1),
    "mirror": _mirror,
}
THREE_MATERIALS = ("diffuse", "glossy", "mirror")


def lit_sphere(panorama: Array, material: str, size: int) -> Array:
    """Linear light, float32 [size, size, 3]. Past `coverage`, the rim's value goes on."""
    return MATERIALS[material](panorama.astype(np.float32).clip(0), size)


def coverage(size: int) -> Array:
    """float32 [size, size]: how much of each pixel the sphere fills."""
    steps = np.arange(size, dtype=np.float32) - (size - 1) / 2
    share: Array = (size / 2 - np.hypot(steps, steps[:, None])).clip(0, 1)
    return share


def _shaded(panorama: Array, size: int, reflect: Callable[[Array, Array], Array]) -> Array:
    """`reflect` gives the BRDF times the light's cosine, for each normal and ray.

    It is summed on a grid that is even in angle, since light changes fastest at the rim.
    """
    rays, power = _lights(panorama)
    steps = np.linspace(-np.pi / 2, np.pi / 2, _SHADED_SIZE, dtype=np.float32)
    flat = np.stack(np.meshgrid(steps, steps), 2).reshape(-1, 2)
    angle = np.linalg.norm(flat, axis=1, keepdims=True)
    tilt = angle.clip(max=_MOST_TILT)
    normals = np.hstack([flat / angle * np.sin(tilt), np.cos(tilt)])
    shades = np.vstack([reflect(normals[s], rays) @ power for s in spans(len(normals), 16)])

    wanted = _normals(size)
    tilts = np.arccos(wanted[..., 2:])
    places = (wanted[..., :2] / np.sinc(tilts / np.pi) / np.pi + 0.5) * (_SHADED_SIZE - 1)
    # As a fourth root, a sun's highlight is smooth enough to be enlarged without ringing.
    roots = shades.reshape(_SHADED_SIZE, -1, 3) ** 0.25
    across, down = cv2.split(places)
    return cv2.remap(roots, across, down, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE) ** 4


def _lights(panorama: Array) -> tuple[Array, Array]:
    """The direction of each coarse cell, and its radiance times its solid angle."""
    if len(panorama) < _LIGHT_ROWS or panorama.shape[1] < 2 * _LIGHT_ROWS:
        panorama = resize(panorama, 2 * _LIGHT_ROWS, 4 * _LIGHT_ROWS)
    edges = np.cos(np.linspace(0, np.pi, len(panorama) + 1))
    weights = -np.diff(edges) * len(panorama) * np.pi / _LIGHT_ROWS**2
    # Means over areas, so that a sun of a few pixels keeps its energy.
    power = cv2.resize(
        panorama * weights.astype(np.float32)[:, None, None],
        (2 * _LIGHT_ROWS, _LIGHT_ROWS),
        interpolation=cv2.INTER_AREA,
    )
    angles = (np.arange(2 * _LIGHT_ROWS, dtype=np.float32) + 0.5) * np.pi / _LIGHT_ROWS
    around, polar = np.meshgrid(angles - np.pi, angles[:_LIGHT_ROWS])
    rays = np.sin(polar) * np.sin(around), np.cos(polar), -np.sin(polar) * np.cos(around)
    return np.stack(rays, 2).reshape(-1, 3), power.reshape(-1, 3)


@cache
def _normals(size: int) -> Array:
    """[size, size, 3]: x to the right, y up, z toward the camera."""
    steps = (np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1
    x, y = np.meshgrid(steps, -steps)
    inward = np.minimum(1, (1 - 0.5 / size) / np.hypot(x, y).clip(1e-6))
    x, y = x * inward, y * inward
    return np.stack([x, y, np.sqrt(1 - x * x - y * y)], 2)
