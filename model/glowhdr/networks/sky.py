"""A small network that tells blown sky from a white wall, snow or water."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from glowhdr.networks.guide import Guide
from glowhdr.networks.layers import Conv, Dense, upsample
from glowhdr.priors.architecture import Architecture

# Fitted by benchmarks/fit_sky.py. It is no part of a prior, so it serves any.
WEIGHTS_FILE = Path(__file__).with_suffix(".safetensors")
_WIDTHS = (96, 64, 48, 24, 8)
SURE = 0.6  # From this chance on, a place counts as sky.


class SkyFinder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.guide = Guide(Architecture("guided", _WIDTHS, w_dim=_WIDTHS[0]))
        self.levels = nn.ModuleList(Conv(*_WIDTHS[i : i + 2]) for i in range(2))
        self.verdict = Dense(_WIDTHS[2], 1)

    def forward(self, photo: Tensor) -> Tensor:
        """Logits, [batch, h / 4, w / 4], for photos whose sides are multiples of 16."""
        maps, style = self.guide(photo)
        x = maps[0] + style[:, :, None, None]
        for level, finer in zip(self.levels, maps[1:], strict=False):
            x = level(upsample(x)) + finer
        logits: Tensor = self.verdict(x.movedim(1, 3))[..., 0]
        return logits


@torch.inference_mode()
def sky_chance(picture: NDArray[np.float32], device: torch.device) -> NDArray[np.float32]:
    """0 to 1, [h / 8, w / 8], for a working picture. It means something where that is bright."""
    photo = nn.functional.avg_pool2d(torch.tensor(picture, device=device).movedim(2, 0)[None], 2)
    logits: Tensor = _load(device)(photo)
    return logits[0].sigmoid().cpu().numpy()


@cache
def _load(device: torch.device) -> SkyFinder:
    finder = SkyFinder()
    finder.load_state_dict(load_file(WEIGHTS_FILE))
    return finder.to(device)
