"""Small operations on [batch, channel, height, width] maps."""

import torch
import torch.nn.functional as F
from torch import Tensor


def resize(x: Tensor, size: tuple[int, ...]) -> Tensor:
    return F.interpolate(x, size, mode="bilinear", antialias=True)


def blur(x: Tensor, sigma: float) -> Tensor:
    """Gaussian, in pixels. As two matrix products, it costs the same however wide it is."""

    def taps(length: int) -> Tensor:
        places = torch.arange(length, device=x.device)
        # The floor avoids denormal weights, which are very slow on a CPU.
        return (-0.5 * ((places[:, None] - places) / sigma).square()).clamp(min=-30).softmax(1)

    with torch.autocast(x.device.type, enabled=False):
        return taps(x.shape[2]) @ x @ taps(x.shape[3]).T


def blur_within(x: Tensor, where: Tensor, sigma: float) -> Tensor:
    """The local mean of only those values that `where` (0 to 1) picks."""
    return blur(x * where, sigma) / (blur(where, sigma) + 1e-4)


def mean_within(x: Tensor, where: Tensor) -> Tensor:
    """[batch]; 0 if `where` picks nothing."""
    return (x * where).mean([1, 2, 3]) / (where.mean([1, 2, 3]) + 1e-4)


def brightness(stops: Tensor) -> Tensor:
    return 0.25 * stops[:, :1] + 0.6 * stops[:, 1:2] + 0.15 * stops[:, 2:]


def clipped_share(picture: Tensor) -> Tensor:
    """GlowGAN's soft mask, for each value: 0 up to 0.97, and 1 at full scale."""
    return ((picture - 0.97) / 0.03).clamp(0, 1)
