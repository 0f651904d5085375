"""Small made-up HDR scenes."""

import numpy as np
import OpenEXR


def scene(width=96, height=64, seed=0):
    """A sun and its glow over dark ground; linear light, with about a tenth above 1."""
    dice = np.random.default_rng(seed)
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    glow = 0.1 + 0.03 / (0.002 + (x - dice.uniform(0.3, 0.7)) ** 2 + (y - 0.3) ** 2)
    light = np.where(y > 0.65, 0.04, glow) * dice.uniform(0.9, 1.1, (height, width))
    return (light[..., None] * [1, 0.9, 0.8]).astype(np.float32)


def write_exr(path, light):
    path.parent.mkdir(parents=True, exist_ok=True)
    OpenEXR.File({}, {"RGB": np.ascontiguousarray(light, np.float32)}).write(str(path))


def scene_folder(folder):
    """Two views and a panorama."""
    for name, light in {"a": scene(), "b": scene(seed=1), "round": scene(128, 64)}.items():
        write_exr(folder / f"{name}.exr", light)
    return folder
