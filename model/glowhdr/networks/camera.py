"""GlowGAN's camera, which turns radiance (1 at the clip level) into an ordinary picture."""

from dataclasses import dataclass

import torch
from torch import Tensor

# The response's mean parameters over real cameras, and the standard deviation of each.
BETA, GAMMA, SPREAD = 0.6, 0.9, 0.1


def response(
    radiance: Tensor, beta: Tensor | float = BETA, gamma: Tensor | float = GAMMA
) -> Tensor:
    """Clip, then the camera curve. Linear [0, inf) in, encoded [0, 1] out."""
    # The floor keeps the gradient finite at black.
    x = radiance.clamp(1e-6, 1) ** gamma
    return (1 + beta) * x / (beta + x)


def inverse_response(
    picture: Tensor, beta: Tensor | float = BETA, gamma: Tensor | float = GAMMA
) -> Tensor:
    """Encoded [0, 1] in, linear [0, 1] out."""
    return (beta * picture / (1 + beta - picture)) ** (1 / gamma)


def expose(stops: Tensor, beta: Tensor | float = BETA, gamma: Tensor | float = GAMMA) -> Tensor:
    """The picture of log2 radiance. Clipping first keeps a runaway value from overflowing."""
    return response(stops.clamp(max=0).exp2(), beta, gamma)


@dataclass(frozen=True)
class RandomCamera:
    """C(r) = CRF(min(2^(e/2) r, 1)), with another e ~ N(0, exposure_variance) for each picture."""

    exposure_variance: float = 1.0
    random_response: bool = True

    def shoot(self, stops: Tensor, rng: torch.Generator) -> Tensor:
        """log2 radiance [batch, 3, h, w] in, encoded pictures out."""
        e, beta, gamma = torch.randn(3, len(stops), 1, 1, 1, generator=rng, device=stops.device)
        spread = SPREAD * self.random_response
        # Beyond three deviations the curve is no camera's, and at six it has a pole.
        beta, gamma = BETA + spread * beta.clamp(-3, 3), GAMMA + spread * gamma.clamp(-3, 3)
        return expose(stops + e * self.exposure_variance**0.5 / 2, beta, gamma)
