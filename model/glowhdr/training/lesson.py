"""What differs between the kinds of prior, as the trainer sees it."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

from glowhdr.networks.device import mixed_precision
from glowhdr.networks.generator import Draw, Generator
from glowhdr.training.adversary import Adversary
from glowhdr.training.dice import Dice
from glowhdr.training.pictures import Pictures
from glowhdr.training.plan import Plan
from glowhdr.training.team import Team


class Painter(nn.Module):
    """Mapping, guide and synthesis as one call, which is what DDP and the compiler can wrap."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(
        self, draw: Draw, photo: Tensor | None = None, rows: Tensor | None = None
    ) -> Tensor:
        """Draw k is of photo `rows[k]`."""
        generator = self.generator
        with mixed_precision(generator.device):
            guidance = None if photo is None or rows is None else generator.read(photo).rows(rows)
            stops: Tensor = generator(generator.styles(draw.z), draw.noise, guidance)
        return stops


class Lesson(ABC):
    momentum: ClassVar[float]  # Adam's, for the generator
    mapping_share: ClassVar[float]  # of the rate, for the mapping network
    final_share: ClassVar[float]  # of the rate, at the end of the run
    longest_gradient: ClassVar[float]
    patch: ClassVar[int]  # pixels for each of the discriminator's verdicts
    exam_pictures: ClassVar[int] = 64
    exam_version: ClassVar[int] = 1  # Raise it when the same weights would get another error.
    adversary: Adversary | None = None

    def __init__(self, plan: Plan, team: Team, generator: Generator, side: int) -> None:
        self.recipe, self.generator, self.side = plan.recipe, generator, side
        self.from_prior = plan.start is not None
        self.painter = team.share(Painter(generator))
        if plan.compile:
            self.painter.compile(dynamic=False)
        # Running means of the lengths of two gradients, to keep them in a fixed ratio.
        self.lengths = torch.zeros(2, device=team.device)

    @abstractmethod
    def teach(
        self, pictures: Pictures, dice: Dice, step: int, progress: float
    ) -> dict[str, Tensor]:
        """Leave one batch's gradient in the generator. Returns figures to show."""

    @abstractmethod
    def examine(self, generator: Generator, pictures: Pictures, dice: Dice) -> tuple[float, Tensor]:
        """The error on held-out pictures, and a sheet's [row, column, 3, h, w] of samples."""

    def warmth(self, step: int, progress: float) -> float:
        """The share of the rate to use while the run is young. A short run is soon old."""
        return min(1, max((step + 1) / 200, progress * 20))

    @property
    def exam_batches(self) -> int:
        return max(4, -(-self.exam_pictures // self.recipe.batch))

    def balance(self, main: Tensor, other: Tensor) -> Tensor:
        """`other`, scaled to be on average as long as `main`."""
        self.lengths.lerp_(torch.stack([main.norm(), other.norm()]).nan_to_num(0, 0), 0.05)
        return other * (self.lengths[0] / (self.lengths[1] + 1e-12))


def gradient(loss: Tensor, of: Tensor) -> Tensor:
    return torch.autograd.grad(loss, of, retain_graph=True)[0]
