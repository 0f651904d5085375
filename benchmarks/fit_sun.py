"""Fit the model in `glowhdr.methods.sun` to a folder of HDR panoramas, and rewrite its file.

    python -m benchmarks.fit_sun PANORAMAS

Some clues are the default prior's, so run it whenever that changes. It prints the error of the
diffuse light under cross-validation by panorama.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.arrays import Array, resize
from glowhdr.hdr_files import read_hdr
from glowhdr.methods import resolve_prior, sun
from glowhdr.methods.clues import GRID, clues, rays
from glowhdr.methods.glowgan import rebuilder
from glowhdr.methods.panorama import closed_maps, on_grid
from glowhdr.methods.survey import survey_of
from glowhdr.options import Options
from glowhdr.photo.read import read_photo
from glowhdr.primaries import LUMA
from glowhdr.settings import LibrarySettings
from glowhdr.transfer import srgb_encode

CLIPPED_SHARES = (0.02, 0.05, 0.12)
FOLDS, DECAY, STEPS = 9, 0.1, 300


class Shots(NamedTuple):
    scene: Tensor
    clues: Tensor
    energies: Tensor  # in the sun, and elsewhere
    # The diffuse light on 32 faces: what is left, the truth, and for a unit of each energy.
    left: Tensor
    true: Tensor
    parts: Tensor


def photograph(truth: Array, random: np.random.Generator) -> Array:
    beta, gamma = random.normal([0.6, 0.9], 0.1)
    light = np.linspace(0, 1, 4096)
    curve = (1 + beta) * light**gamma / (beta + light**gamma)
    codes = np.rint(255 * (curve if random.random() < 0.7 else srgb_encode(light)))
    return codes.astype(np.uint8)[(truth.clip(0, 1) * 4095).astype(int)]


def shoot(folder: Path) -> Iterator[tuple[object, ...]]:
    options, settings = Options(candidates=1), LibrarySettings()
    likeliest = rebuilder(options, resolve_prior(options, settings), settings, lambda _: None)
    random = np.random.default_rng(0)
    directions, areas = rays(*GRID)
    normals = random.normal(size=(3, 32))
    facing = np.float32((directions @ normals).clip(0) * areas[..., None])
    for number, path in enumerate(sorted(folder.glob("*.exr"))):
        scene = resize(read_hdr(path).clip(0), 512, 1024)
        for level in np.quantile(scene[::2, ::2].max(2), 1 - np.array(CLIPPED_SHARES)):
            truth = scene * np.float32(2 ** random.normal(0, 0.08, 3) / level)
            survey = survey_of(read_photo(photograph(truth, random)))
            light, gained = on_grid(survey, closed_maps(survey, likeliest)[0])
            if (direction := sun.locate(light, gained)) is None:
                continue
            left, lost = (resize(x, *GRID) @ LUMA for x in (truth.clip(0, 1), (truth - 1).clip(0)))
            core = lost * (directions @ direction > 0.94) * (lost > 30)
            unit = (left * areas).sum()
            elsewhere = np.tensordot(gained, facing) / ((gained * areas).sum() + 1e-9)
            yield (
                number,
                clues(light, gained, direction),
                [(part * areas).sum() / unit for part in (core, lost - core)],
                np.tensordot(left, facing),
                np.tensordot(left + lost, facing),
                unit * np.stack([(direction @ normals).clip(0), elsewhere]),
            )


def light_error(energies: Tensor, shots: Shots) -> Tensor:
    light = shots.left + (energies[..., None] * shots.parts).sum(-2)
    return (light / shots.true).log2().abs().mean(-1)


def fit(shots: Shots, used: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """The model of the shots that `used` picks, and its error on every shot."""
    mean, spread = shots.clues[used].mean(0), shots.clues[used].std(0)
    usual = ((shots.clues - mean) / spread).clamp(-3, 3)
    weights, bias = (torch.zeros(shape, requires_grad=True) for shape in ([len(mean), 2], [2]))
    optimizer = torch.optim.Adam([weights, bias])
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = 0.03 * min(1, 2 * (1 - step / STEPS))
        stops = F.softplus(usual @ weights + bias, beta=3).clamp(max=5)
        error = light_error(stops.exp2() - 1, shots)
        missed = F.smooth_l1_loss(stops, (1 + shots.energies).log2(), reduction="none", beta=1 / 3)
        optimizer.zero_grad()
        ((error + missed.mean(1))[used].mean() + DECAY / 2 * weights.square().sum()).backward()
        optimizer.step()
    return {"mean": mean, "spread": spread, "weights": weights, "bias": bias}, error.detach()


def main() -> None:
    columns = zip(*shoot(Path(sys.argv[1])), strict=True)
    shots = Shots(*(torch.tensor(np.array(column)).float() for column in columns))
    folds = [shots.scene % FOLDS == fold for fold in range(FOLDS)]
    errors = {
        "no": light_error(0 * shots.energies, shots),
        "predicted": torch.cat([fit(shots, ~held)[1][held] for held in folds]),
        "true": light_error(shots.energies, shots),
    }
    for name, error in errors.items():
        print(f"light error with {name} energies: {error.mean():.3f} stops")
    model, _ = fit(shots, shots.scene >= 0)
    rounded = {name: part.double().round(decimals=4).tolist() for name, part in model.items()}
    sun.MODEL_FILE.write_text(json.dumps(rounded) + "\n")


if __name__ == "__main__":
    main()
