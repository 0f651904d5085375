"""What a fit aims at, and how far a generated scene is from it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.inversion.perceptual import Perceptual
from glowhdr.networks.camera import expose, inverse_response
from glowhdr.networks.filters import (
    blur,
    blur_within,
    brightness,
    clipped_share,
    mean_within,
    resize,
)

# LPIPS sees the picture at half size, a quarter of the work, unless it is this small already.
SMALL_SIDE = 32
ANCHOR_WEIGHT = 0.5
# The anchor holds the mean over about this share of the picture's side; finer things are free.
ANCHOR_REACH = 1 / 16
# Clouds in a draft, in stops: their usual relief over a few pixels, and the most over one.
CLOUD_RELIEF, CLOUD_ROUGHNESS = 0.05, 0.05
CLOUD_FLATNESS = 0.6  # how much they change sideways at most, as a share of the change downward
BLACK = 2**-9


class Target:
    """A photo at the size of the fit. Scenes are [batch, 3, h, w] in log2 of the clip level."""

    def __init__(
        self, picture: Tensor, estimate: Tensor | None, size: tuple[int, int], metric: Perceptual
    ) -> None:
        """`picture` is encoded; `estimate` is the guided prior's stops for it, if anchored."""
        self.size, self.metric, self.anchored = size, metric, estimate is not None
        self.picture = resize(picture, size)
        self.features = metric.describe(self._shrink(self.picture))
        clipped = clipped_share(picture)
        scene = (inverse_response(picture) + BLACK).log2()
        if estimate is not None:
            scene = scene + estimate * clipped
        # Levels are compared on drafts: scenes at half size.
        draft = (size[0] // 2, size[1] // 2)
        self.scene = resize(scene, draft)
        self.clipped = resize(clipped.amax(1, keepdim=True), draft)
        self.white = resize(clipped.amin(1, keepdim=True), draft) + 0.1 * self.clipped
        self.reach = ANCHOR_REACH * (draft[0] * draft[1]) ** 0.5

    def loss(self, scene: Tensor, pixels: bool) -> Tensor:
        """[batch]: LPIPS, with L2 if `pixels`, and the anchor's pull."""
        shot = expose(scene)
        loss = self.metric.distance(self._shrink(shot), self.features)
        if pixels:
            loss = loss + (shot - self.picture).square().mean([1, 2, 3])
        if self.anchored:
            draft = F.avg_pool2d(scene, 2)
            error = draft - self.scene
            inside = mean_within(_huber(blur_within(error, self.clipped, self.reach)), self.clipped)
            # LPIPS is nearly blind to level, and would leave land where the sky should be.
            layout = _huber(blur(error, self.reach / 4)).mean([1, 2, 3])
            loss = loss + ANCHOR_WEIGHT * (inside + layout + self._unlike_sky(draft))
        return loss

    def exposure(self, draft: Tensor) -> Tensor:
        """The stops, [batch, 1, 1, 1], that bring each draft to the target's level."""
        return mean_within(self.scene - draft, self.clipped + 0.1).view(-1, 1, 1, 1)

    def mismatch(self, draft: Tensor) -> Tensor:
        """[batch]: how bad a start each draft is. The clipped area counts most."""
        error = F.avg_pool2d(draft + self.exposure(draft) - self.scene, 4).abs()
        weight = F.avg_pool2d(self.clipped, 4)
        layout = mean_within(error, weight) + 0.5 * mean_within(error, torch.ones_like(weight))
        return layout + 2 * self._unlike_sky(draft)

    def _unlike_sky(self, draft: Tensor) -> Tensor:
        """Above 0 where the clipped area is drawn flat, or as rough as foliage or rock."""
        light = brightness(draft)
        smooth, coarse = (blur_within(light, self.white, sigma) for sigma in (1, 3))
        roughness = mean_within((light - smooth).abs(), self.white)
        # It saturates, so that one hard edge can't pass for a sky full of clouds.
        relief = (smooth - coarse).abs()
        contrast = mean_within(relief / (relief + CLOUD_RELIEF), self.white)
        # Clouds lie in layers. Left alone, a fit finds its relief in upright streaks.
        corner = self.white[..., 1:, 1:]
        across = mean_within((smooth - coarse).diff(dim=3)[..., 1:, :].abs(), corner)
        down = mean_within((smooth - coarse).diff(dim=2)[..., 1:].abs(), corner)
        streaks = (across / (down + 0.005) - CLOUD_FLATNESS).relu()
        return 4 * (roughness - CLOUD_ROUGHNESS).relu() + (0.45 - contrast).relu() + 0.5 * streaks

    def _shrink(self, picture: Tensor) -> Tensor:
        return F.avg_pool2d(picture, 2) if min(self.size) > SMALL_SIDE else picture


def _huber(error: Tensor) -> Tensor:
    return F.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=0.5)
