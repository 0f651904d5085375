"""The discriminator. It only ever sees ordinary pictures: encoded, 0 to 1."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from glowhdr.errors import SetupError
from glowhdr.networks.layers import SLOPE, channels_last, upsample

BACKBONE = "efficientnet_b0.ra_in1k"
Features = list[Tensor]  # fine to coarse


class ProjectedLens(nn.Module):
    """ImageNet features, mixed at random across channels and scales, all frozen (Projected GAN)."""

    widths: tuple[int, ...] = (64, 64, 128, 256)
    strides: tuple[int, ...] = (4, 8, 16, 32)

    def __init__(self, weights: Path | None) -> None:
        super().__init__()
        self.backbone, taps = _backbone(weights)
        inner = (64, 128, 256, 512)
        self.widen = nn.ModuleList(map(_pointwise, taps, inner))
        self.narrow = nn.ModuleList(map(_pointwise, inner, self.widths))
        self.mean = nn.Parameter(torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.deviation = nn.Parameter(torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, picture: Tensor) -> Features:
        taps = self.backbone(channels_last((picture - self.mean) / self.deviation))
        mixed: Features = []
        for tap, widen, narrow in list(zip(taps, self.widen, self.narrow, strict=True))[::-1]:
            mixed.insert(0, narrow(widen(tap) + upsample(mixed[0]) if mixed else widen(tap)))
        return mixed


class PlainLens(nn.Module):
    """The pixels themselves, at two sizes. It learns more slowly, but needs no download."""

    widths: tuple[int, ...] = (12, 12)
    strides: tuple[int, ...] = (2, 8)

    def forward(self, picture: Tensor) -> Features:
        sizes = (F.avg_pool2d(picture * 2 - 1, stride // 2) for stride in self.strides)
        return [channels_last(F.pixel_unshuffle(x, 2)) for x in sizes]


class Heads(nn.Module):
    """A small patch discriminator for each of a lens's scales."""

    def __init__(self, lens: ProjectedLens | PlainLens, patch: int, side: int) -> None:
        """Each verdict is on about `patch` pixels of a picture's `side`."""
        super().__init__()
        self.trunks, self.verdicts = nn.ModuleList(), nn.ParameterList()
        for width, stride in zip(lens.widths, lens.strides, strict=True):
            halvings = max(0, (min(patch, side // 4) // stride).bit_length() - 1)
            trunk = nn.Sequential()
            for _ in range(max(1, halvings)):
                wider = min(256, 2 * width)
                kernel, step = (4, 2) if halvings else (3, 1)
                trunk.append(nn.Conv2d(width, wider, kernel, step, 1, bias=False))
                # It would hide a batch's overall level, which is all that raw pixels tell at first.
                if isinstance(lens, ProjectedLens):
                    trunk.append(nn.BatchNorm2d(wider, track_running_stats=False))
                trunk.append(nn.LeakyReLU(SLOPE))
                width = wider
            self.trunks.append(trunk)
            self.verdicts.append(nn.Parameter(0.02 * torch.randn(1, width, 3, 3)))

    def forward(self, *batches: Features) -> list[list[Tensor]]:
        """Each batch's maps of verdicts, above 0 for real. DDP wants all batches in one call."""
        return [
            [
                F.conv2d(trunk(x), weight / weight.norm(), padding=1).float()
                for x, trunk, weight in zip(features, self.trunks, self.verdicts, strict=True)
            ]
            for features in batches
        ]


def total(maps: Sequence[Tensor], where: Tensor | None = None) -> Tensor:
    """The sum of each map's mean; with `where` ([batch, 1, h, w]), mostly of what it marks."""
    if where is None:
        return torch.stack([x.mean() for x in maps]).sum()
    weights = [F.adaptive_avg_pool2d(where, (x.shape[2], x.shape[3])).sqrt() for x in maps]
    return torch.stack(
        [(x * w).sum() / (w.sum() + 1) for x, w in zip(maps, weights, strict=True)]
    ).sum()


def _pointwise(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 1)


def _backbone(weights: Path | None) -> tuple[nn.Module, list[int]]:
    try:
        import timm
    except ImportError:
        raise SetupError(
            "Training needs the extra `train`: run `pip install '.[train]'` in GlowHDR's folder."
        ) from None
    # Or it warns that the classifier's weights go unused.
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        backbone: Any = timm.create_model(
            BACKBONE, pretrained=not weights, features_only=True, out_indices=(1, 2, 3, 4)
        )
    except Exception as error:  # the hub's client raises its transport's errors as they come
        raise SetupError(
            "The discriminator's features could not be downloaded. Fetch model.safetensors of "
            f"timm/{BACKBONE} from Hugging Face, and give it as --backbone."
        ) from error
    if weights:
        try:
            stored = load_file(weights)
            backbone.load_state_dict({name: stored[name] for name in backbone.state_dict()})
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise SetupError(f"{weights} does not hold the weights of timm/{BACKBONE}.") from error
    return backbone, backbone.feature_info.channels()
