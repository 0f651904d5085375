"""Teaching a guided prior: a proper score against what was clipped, and a discriminator."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glowhdr.networks.generator import Generator
from glowhdr.training.adversary import Adversary
from glowhdr.training.dice import Dice
from glowhdr.training.lesson import Lesson, Painter, gradient
from glowhdr.training.photography import srgb_decode, srgb_encode
from glowhdr.training.pictures import Pictures
from glowhdr.training.plan import Plan
from glowhdr.training.scenes import Shots, shoot, sources
from glowhdr.training.team import Team

PAIRED_SHARE = 5 / 8  # of the scenes get two free draws; the rest get the draw at z = 0
SPREAD_CREDIT = 0.92  # at 1 the score is CRPS exactly; a little less keeps the draws from straying
LIGHT_WEIGHT = 0.15


class GuidedLesson(Lesson):
    momentum, mapping_share, final_share, longest_gradient, patch = 0.8, 1.0, 0.05, 10.0, 16
    exam_pictures = 200  # A few suns decide a smaller exam.
    exam_version = 3

    def __init__(self, plan: Plan, team: Team, generator: Generator, side: int) -> None:
        super().__init__(plan, team, generator, side)
        self.pairs = max(1, int(plan.recipe.batch * PAIRED_SHARE))
        # Each draw's scene: every scene once, then the first `pairs` again.
        self.rows = torch.tensor(
            [*range(plan.recipe.batch), *range(self.pairs)], device=team.device
        )
        if plan.recipe.realism:
            self.adversary = Adversary(plan, team, side, self.patch)

    def teach(
        self, pictures: Pictures, dice: Dice, step: int, progress: float
    ) -> dict[str, Tensor]:
        shots, raw = self._attempt(self.painter, pictures, dice)
        # The losses meet at this leaf, where their gradients can be weighed against each other.
        leaf = raw.detach().requires_grad_()
        gain = self._gain(leaf, shots)
        figures = {"error": self._error(gain, shots)}
        pull = gradient(figures["error"], leaf)
        total = pull + LIGHT_WEIGHT * gradient(light_error(gain, shots.lost[self.rows]), leaf)
        if self.adversary:
            fake, real, where = self._reshoot(gain, shots, dice)
            features = self.adversary.look(fake)
            realism = gradient(self.adversary.doubt(features, where), leaf)
            # A new discriminator knows nothing yet, and neither does a new generator.
            trust = min(1, max(0, (step - 500) / 1000, progress * 10 - 1))
            total += trust * self.recipe.realism * self.balance(pull[: self.pairs], realism)
            figures["critic"] = self.adversary.learn(features, real, where)
        raw.backward(total)
        return figures

    def examine(self, generator: Generator, pictures: Pictures, dice: Dice) -> tuple[float, Tensor]:
        """The sheet's rows: the photo; then at -2 EV the truth and two draws."""
        errors = []
        for _ in range(self.exam_batches):
            shots, raw = self._attempt(Painter(generator), pictures, dice)
            errors.append(self._error(self._gain(raw, shots), shots))
        shown = min(8, self.pairs)
        drawn = raw.clamp(min=0) * clip_ramp(shots.photo)[self.rows]
        gains = (shots.lost, drawn, drawn[self.recipe.batch :])
        photo = shots.photo[:shown]
        rows = [srgb_encode(srgb_decode(photo) * (gain[:shown] - 2).exp2()) for gain in gains]
        return float(torch.stack(errors).mean()), torch.stack([photo, *rows])

    def _attempt(self, painter: nn.Module, pictures: Pictures, dice: Dice) -> tuple[Shots, Tensor]:
        shots = shoot(sources(pictures, self.recipe.hdr_share), self.recipe.batch, self.side, dice)
        draw = dice.draw(self.generator, len(self.rows), self.side).scaled(self.rows < self.pairs)
        return shots, painter(draw, shots.photo, self.rows)

    def _gain(self, raw: Tensor, shots: Shots) -> Tensor:
        """Where the truth is only a floor, anything above it counts as right."""
        gain = raw * clip_ramp(shots.photo)[self.rows]
        return torch.where(shots.at_least[self.rows], gain.minimum(shots.lost[self.rows]), gain)

    def _error(self, gain: Tensor, shots: Shots) -> Tensor:
        """CRPS for a pair of free draws, so that they differ as much as the truth may; the mean
        error for a draw at z = 0, which so becomes the best single estimate."""
        batch, pairs = self.recipe.batch, self.pairs
        scores = torch.zeros(batch, device=gain.device)
        for missed in bands(gain - shots.lost[self.rows]):
            error = missed.abs().mean([1, 2, 3])
            spread = (missed[:pairs] - missed[batch:]).abs().mean([1, 2, 3])
            paired = error[:pairs] + error[batch:] - SPREAD_CREDIT * spread
            scores = scores + torch.cat([paired, 1.5 * error[pairs:batch]])
        # Or scenes with little clipped would count for nothing.
        return (scores * (clip_ramp(shots.photo).mean([1, 2, 3]) + 0.02).rsqrt()).mean()

    def _reshoot(self, gain: Tensor, shots: Shots, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
        """Drawn and true scenes shot dark enough to show what was lost, and where that is."""
        photo, lost = shots.photo[: self.pairs], shots.lost[: self.pairs]
        ramp = clip_ramp(photo)
        level = (lost.square().sum([1, 2, 3], True) / (ramp.sum([1, 2, 3], True) + 1)).sqrt()
        darker = (level * dice.uniform(self.pairs, 1, 2) + 0.25).clamp(max=7)
        fake, real = (
            srgb_encode(srgb_decode(photo) * (stops.clamp(max=24) - darker).exp2())
            for stops in (gain[: self.pairs], lost)
        )
        return fake, real, ramp.amax(1, keepdim=True)


def clip_ramp(photo: Tensor) -> Tensor:
    """How much of the drawn gain each value takes in training."""
    return ((photo - 0.94) / 0.04).clamp(0, 1)


def bands(x: Tensor) -> Iterator[Tensor]:
    """Values and slopes at four scales. On values alone, grain would pass for variety."""
    for shrink in (1, 2, 3, 3):
        if x.shape[2] >= 2 * shrink:
            x = F.avg_pool2d(x, shrink) if shrink > 1 else x
            yield from (x, x.diff(dim=2), x.diff(dim=3))


def light_error(gain: Tensor, lost: Tensor) -> Tensor:
    """Of the summed light, in 4 x 4 tiles and in all. A score by pixel gives up on a small sun."""
    mine, true = (F.avg_pool2d(x.clamp(-20, 20).exp2(), x.shape[2] // 4) for x in (gain, lost))
    whole = mine.mean([2, 3]) / true.mean([2, 3])
    return (mine / true).log2().abs().mean() + whole.log2().abs().mean()
