"""LPIPS (Zhang et al. 2018) on VGG16, split so that a target's features are computed once.

The layer weights are the `lpips` package's. Its code isn't imported: that would load torchvision
and build VGG's unused classifier, seconds and half a gigabyte for each process.
"""

from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path

import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from glowhdr.errors import SetupError
from glowhdr.networks.layers import channels_last

HUB_FILE = ("timm/vgg16.tv_in1k", "model.safetensors")
# Each block's width, and its convolutions by their index in torchvision's `features`.
BLOCKS = (
    (64, (0, 2)),
    (128, (5, 7)),
    (256, (10, 12, 14)),
    (512, (17, 19, 21)),
    (512, (24, 26, 28)),
)


class Perceptual(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.ModuleDict()
        inputs = 3
        for width, layers in BLOCKS:
            for index in layers:
                self.features[str(index)] = nn.Conv2d(inputs, width, 3, padding=1, device="meta")
                inputs = width
        path = distribution("lpips").locate_file("lpips/weights/v0.1/vgg.pth")
        learned = torch.load(str(path), map_location="cpu", weights_only=True)
        self.importance = nn.ParameterList(
            learned[f"lin{block}.model.1.weight"].flatten() for block in range(len(BLOCKS))
        )
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406])[:, None, None])
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225])[:, None, None])

    def describe(self, picture: Tensor) -> list[Tensor]:
        """Unit feature vectors, [batch, h, w, channel] for each block, of encoded 0..1 pictures."""
        x = channels_last((picture - self.mean) / self.deviation)
        described: list[Tensor] = []
        for _, layers in BLOCKS:
            if described:
                x = F.max_pool2d(x, 2)
            for index in layers:
                x = self.features[str(index)](x).relu_()
            vectors = x.movedim(1, 3).float()
            described.append(vectors * ((vectors * vectors).sum(3, keepdim=True) + 1e-10).rsqrt())
        return described

    def distance(self, picture: Tensor, target: list[Tensor]) -> Tensor:
        """Each picture's LPIPS to a described target: [batch]."""
        blocks = zip(self.describe(picture), target, self.importance, strict=True)
        return torch.stack([((a - b).square().mean([1, 2]) * w).sum(1) for a, b, w in blocks]).sum(
            0
        )


@lru_cache(maxsize=2)
def load_perceptual(vgg_weights: Path | None, device: torch.device) -> Perceptual:
    """With the VGG16 in that file, or else the hub's."""
    perceptual = Perceptual()
    try:
        with safe_open(vgg_weights or _from_hub(), "pt") as file:
            names = perceptual.features.state_dict()
            weights = {name: file.get_tensor(f"features.{name}").float() for name in names}
        perceptual.features.load_state_dict(weights, assign=True)
    except (OSError, RuntimeError, SafetensorError) as error:
        source = (
            "The file that GLOWHDR_VGG_WEIGHTS names" if vgg_weights else "The hub's cached file"
        )
        raise SetupError(
            f"{source} can't be read as VGG16's weights, which inversion needs. It should be "
            f"{HUB_FILE[1]} of {HUB_FILE[0]} on Hugging Face."
        ) from error
    perceptual.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return perceptual.requires_grad_(False)


def _from_hub() -> str:
    cached = try_to_load_from_cache(*HUB_FILE)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(*HUB_FILE)
    except Exception as error:  # the hub's client raises its transport's errors as they come
        raise SetupError(
            "Inversion needs VGG16's weights, and they could not be downloaded. Fetch "
            f"{HUB_FILE[1]} of {HUB_FILE[0]} from Hugging Face, and set GLOWHDR_VGG_WEIGHTS to it."
        ) from error
