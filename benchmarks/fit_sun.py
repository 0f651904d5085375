"""Fit the coefficients in `glowhdr.methods.sun` to a folder of HDR panoramas.

    python benchmarks/fit_sun.py PANORAMAS

Prints them, and the error of the diffuse light under cross-validation by panorama.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import OpenEXR

from glowhdr.arrays import Array, resize
from glowhdr.methods import sun
from glowhdr.primaries import LUMA
from glowhdr.transfer import srgb_decode

CLIPPED_SHARES = (0.01, 0.03, 0.05, 0.08, 0.15)
FOLDS = 9
DECAY = 0.03


def shots(folder: Path) -> Iterator[tuple[int, Array, Array, Array, Array, Array]]:
    """Scene, clues, the two energies, and the diffuse light: true, and of each part."""
    random = np.random.default_rng(0)
    directions, areas = sun.rays(*sun.GRID)
    normals = random.normal(size=(3, 32))
    facing = (directions @ normals).clip(0) * areas[..., None]
    for number, path in enumerate(sorted(folder.glob("*.exr"))):
        pixels = OpenEXR.File(str(path)).channels()["RGB"].pixels
        scene = resize(pixels.astype(np.float32).clip(0), 256, 512)
        levels = np.quantile(scene.max(2), 1 - np.array(CLIPPED_SHARES))
        for level in levels:
            truth = np.float32(scene / level * 2 ** random.normal(0, 0.08, 3))
            beta, gamma = random.normal([0.6, 0.9], 0.1)
            curve = np.linspace(0, 1, 4096)
            if random.random() < 0.7:
                curve = srgb_decode((1 + beta) * curve**gamma / (beta + curve**gamma))
            light = resize(np.float32(curve)[(truth.clip(0, 1) * 4095).astype(int)], *sun.GRID)
            if (direction := sun.locate(light)) is None:
                continue
            visible, lost = (
                resize(part, *sun.GRID) @ LUMA for part in (truth.clip(0, 1), (truth - 1).clip(0))
            )
            core = lost * (directions @ direction > 0.94) * (lost > 30)
            unit = (visible * areas).sum()
            energies = np.array([(part * areas).sum() / unit for part in (core, lost - core)])
            shapes = [
                np.tensordot(part, facing) for part in (visible, visible + lost, lost.clip(0, 6))
            ]
            yield (
                number,
                sun.clues(light, direction),
                energies,
                *shapes[:2],
                np.stack(
                    [
                        (direction @ normals).clip(0) * unit,
                        shapes[2] * unit / ((lost.clip(0, 6) * areas).sum() + 1e-9),
                    ]
                ),
            )


def fit(clues: Array, energies: Array) -> Array:
    """Gradient descent on a Huber loss, with weight decay."""
    mean, spread, target = clues.mean(0), clues.std(0), np.log2(1 + energies)
    inputs = np.c_[(clues - mean) / spread, np.ones(len(clues))]
    weights = np.zeros((inputs.shape[1], 2))
    for _ in range(600):
        score = inputs @ weights
        slope = (3 * (sun.rectify(score) - target)).clip(-1, 1) / (1 + np.exp(-3 * score))
        weights -= 0.1 * (inputs.T @ slope / len(clues) + DECAY * np.r_[weights[:-1], [[0, 0]]])
    return np.r_[weights[:-1] / spread[:, None], [weights[-1] - mean / spread @ weights[:-1]]]


def main() -> None:
    scenes, clues, energies, visible, true, parts = map(
        np.array, zip(*shots(Path(sys.argv[1])), strict=True)
    )
    predicted = np.zeros_like(energies)
    for fold in range(FOLDS):
        held = scenes % FOLDS == fold
        predicted[held] = sun.energies(clues[held], fit(clues[~held], energies[~held]))
    for name, values in {"none": 0 * energies, "predicted": predicted, "true": energies}.items():
        light = visible + np.einsum("ne,ned->nd", values, parts)
        print(f"light error with {name} energies: {np.abs(np.log2(light / true)).mean():.3f} stops")
    print(fit(clues, energies).round(3).tolist())


if __name__ == "__main__":
    main()
