"""Train `glowhdr.networks.sky` on model-labelled pictures, and rewrite its file.

    python -m benchmarks.fit_sky PHOTOS PANORAMAS

It prints how it does on the white pixels of the files that it held out.
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

from benchmarks.sky_labels import CPU, SIDE, Labelled, label
from glowhdr.networks.device import mixed_precision
from glowhdr.networks.layers import randomise_weights
from glowhdr.networks.sky import SURE, WEIGHTS_FILE, SkyFinder
from glowhdr.training import framing
from glowhdr.training.dice import Dice
from glowhdr.training.photography import photograph
from glowhdr.training.scenes import overexposure

STEPS, RATE, CROP, HELD_OUT = 4000, 0.015, 128, 8
# Most white in the photos is sky, so those where it is not are shown more often.
SKYLESS_WEIGHT = 4


def shoot(pool: Labelled, chances: Tensor, count: int, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """Overexposed photos; and at the finder's size, their sky and their white."""
    rows = torch.multinomial(chances, count, replacement=True, generator=dice.rng)
    both = [pool.light[rows].float(), F.interpolate(pool.sky[rows], SIDE, mode="bilinear")]
    light, sky = framing.crop(torch.cat(both, 1), CROP, dice, 0.6, "bilinear").split(3, 1)
    light = light * (0.12 * dice.normal(count, 3, 1, 1)).exp2()
    push = overexposure(light, dice) + dice.uniform(count, 0, 1.6)
    photo, _ = photograph(light * push.exp2(), dice.chance(count, 0.2), dice)
    white = (photo.amin(1, True) > 0.96).float()
    return photo, F.avg_pool2d(sky, 4)[:, 0], F.avg_pool2d(white, 4)[:, 0]


def train(pools: tuple[Labelled, ...]) -> SkyFinder:
    finder = SkyFinder()
    randomise_weights(finder, seed=0)
    optimizer = torch.optim.AdamW(finder.parameters(), RATE, (0.9, 0.99), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, STEPS, pct_start=0.05)
    chances = [
        (pool.source % HELD_OUT > 0) * (1.0 + SKYLESS_WEIGHT * (pool.sky.mean([1, 2, 3]) < 0.08))
        for pool in pools
    ]
    for step in range(STEPS):
        dice = Dice(CPU, 0, step)
        parts = [shoot(*each, dice) for each in zip(pools, chances, (16, 8), strict=True)]
        photo, sky, white = map(torch.cat, zip(*parts, strict=True))
        with mixed_precision(CPU):
            logits = finder(photo)
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(logits.float(), sky, white + 0.1).backward()
        torch.nn.utils.clip_grad_norm_(finder.parameters(), 1)
        optimizer.step()
        schedule.step()
    return finder


@torch.no_grad()
def examine(finder: SkyFinder, pool: Labelled) -> str:
    held_out = (pool.source % HELD_OUT == 0).float()
    photo, sky, white = shoot(pool, held_out, 1000, Dice(CPU, 1))
    found = torch.cat([finder(part) for part in photo.split(50)]).sigmoid() > SURE
    hits, slips = (found[(white > 0.9) & kind].float().mean() for kind in (sky > 0.7, sky < 0.3))
    return f"{hits:.0%} of blown sky is found, and {slips:.0%} of other white is taken for sky"


def main() -> None:
    pools = label(Path(sys.argv[1]), Path(sys.argv[2]))
    finder = train(pools)
    for name, pool in zip(("photos", "views of panoramas"), pools, strict=True):
        print(f"{name}: {examine(finder, pool)}")
    save_file({n: w.half().contiguous() for n, w in finder.state_dict().items()}, WEIGHTS_FILE)


if __name__ == "__main__":
    main()
