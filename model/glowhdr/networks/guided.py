"""Running a guided prior: read the photo once, then draw any number of candidates."""

import numpy as np
import torch
from numpy.typing import NDArray

from glowhdr.networks.device import mixed_precision
from glowhdr.networks.generator import Generator

# z mostly moves the level and the colour, and the noise makes the texture. Drawn as in training,
# candidates are more alike than real scenes, and at the working size a little rougher.
Z_SPREAD, NOISE_SPREAD = 1.3, 0.8


@torch.inference_mode()
def draw_stops(
    generator: Generator, picture: NDArray[np.float32], candidates: int, seed: int
) -> NDArray[np.float32]:
    """Each channel's stops above the clip level, [candidates, h, w, 3], 0 or more.

    `picture` is [h, w, 3], encoded, 0 to 1, with sides that are multiples of 32. Candidate 0 is
    the most likely scene, whatever the seed; the others are free draws. The values mean
    something only where the picture is clipped.
    """
    photo = torch.tensor(picture, dtype=torch.float32, device=generator.device).movedim(2, 0)[None]
    draw = generator.draw([(seed, k) for k in range(candidates)], *picture.shape[:2])
    z, noise = draw.scaled(torch.arange(candidates, device=generator.device).clamp(max=1))
    z, noise = z * Z_SPREAD, [level * NOISE_SPREAD for level in noise]
    with mixed_precision(generator.device):
        stops: torch.Tensor = generator(generator.styles(z), noise, generator.read(photo))
    return stops.clamp_(min=0).movedim(1, 3).contiguous().cpu().numpy()
