"""Teaching an unguided prior, as GlowGAN does: only a random camera's pictures of it are judged."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glowhdr.networks.camera import RandomCamera, expose
from glowhdr.networks.filters import blur
from glowhdr.networks.generator import Generator
from glowhdr.training import framing
from glowhdr.training.adversary import Adversary
from glowhdr.training.dice import Dice
from glowhdr.training.lesson import Lesson, Painter, gradient
from glowhdr.training.pictures import Pictures
from glowhdr.training.plan import Plan
from glowhdr.training.team import Team

# The thumbnails' pull, as a multiple of the discriminator's. Projected features barely see colour
# or layout, and without it the generator settles on one of each.
VARIETY = 0.08
DARKEST = -11  # stops; 8 bits show nothing below


class UnguidedLesson(Lesson):
    momentum, mapping_share, final_share, longest_gradient, patch = 0.0, 0.1, 0.4, 100.0, 32
    adversary: Adversary

    def __init__(self, plan: Plan, team: Team, generator: Generator, side: int) -> None:
        super().__init__(plan, team, generator, side)
        self.adversary = Adversary(plan, team, side, self.patch)
        self.camera = RandomCamera(plan.recipe.exposure_variance, plan.recipe.camera == "random")

    def teach(
        self, pictures: Pictures, dice: Dice, step: int, progress: float
    ) -> dict[str, Tensor]:
        batch = self.recipe.batch
        stops = self.painter(dice.draw(self.generator, batch, self.side))
        fake, real = self._shoot(stops, dice), self._photos(pictures, 3 * batch, dice)
        leaf = fake.detach().requires_grad_()
        # At first the discriminator sees a blur, or it would win on texture alone.
        youth = 0 if self.from_prior else 1 - max(step / 2500, progress * 8)
        haze = youth * self.side / 150
        features = self.adversary.look(augment(leaf, haze, dice))
        doubt = self.adversary.doubt(features)
        realism = gradient(doubt, leaf)
        variety = self.balance(realism, gradient(thumbnail_distance(leaf, real), leaf))
        # Out of every exposure's sight there is no gradient, so nothing else pulls a value back.
        brightest = 1.5 * self.camera.exposure_variance**0.5
        runaway = (stops - stops.detach().clamp(DARKEST, brightest)).square().mean()
        ((fake * (realism + VARIETY * variety)).sum() + runaway).backward()
        critic = self.adversary.learn(features, augment(real[:batch], haze, dice))
        return {"doubt": doubt, "critic": critic}

    def warmth(self, step: int, progress: float) -> float:
        # A trained generator waits until the new discriminator has something to teach.
        if self.from_prior:
            return min(1, max(0, step / 200 - 1, progress * 10 - 1))
        return super().warmth(step, progress)

    def examine(self, generator: Generator, pictures: Pictures, dice: Dice) -> tuple[float, Tensor]:
        """The energy distance from held-out photos, in the lens's features and as thumbnails.

        The sheet's rows are samples at 0, -2 and -4 EV.
        """
        fakes, reals = [], []
        for _ in range(self.exam_batches):
            stops = Painter(generator)(dice.draw(generator, self.recipe.batch, self.side))
            fakes.append(self._summarise(self._shoot(stops, dice).clamp(max=1)))
            reals.append(self._summarise(self._photos(pictures, self.recipe.batch, dice)))
        error = 0.0
        for fake, real in zip(zip(*fakes, strict=True), zip(*reals, strict=True), strict=True):
            mine, true = torch.cat(fake), torch.cat(real)
            usual = _mean_distance(true, true) + 1e-6
            error += float(energy(mine, true) / usual) - 1
        return error, torch.stack([expose(stops[:8] + ev) for ev in (0, -2, -4)])

    def _shoot(self, stops: Tensor, dice: Dice) -> Tensor:
        if self.recipe.camera == "none":
            # Nothing hides what lies above white, so the discriminator forbids it.
            return expose(stops) + 0.25 * stops.relu()
        return self.camera.shoot(stops, dice.rng)

    def _photos(self, pictures: Pictures, count: int, dice: Dice) -> Tensor:
        picked = pictures.photos.pick(count, dice)
        return framing.crop(picked, self.side, dice, closest=0.9).clamp(0, 1)

    def _summarise(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        features = [x.float().mean([2, 3]) for x in self.adversary.look(picture)]
        return torch.cat(features, 1), F.avg_pool2d(picture, self.side // 8).flatten(1)


def augment(picture: Tensor, haze: float, dice: Dice) -> Tensor:
    """Differentiable changes of colour and place, so that few photos can't be learned by heart."""
    count, side = len(picture), picture.shape[2]
    picture = picture.mean(1, True).lerp(picture, dice.uniform(count, 0.6, 1.4))
    picture = picture.mean([1, 2, 3], True).lerp(picture, dice.uniform(count, 0.7, 1.3))
    picture = picture - 0.5 + dice.uniform(count, -0.1, 0.1)
    x, y = framing.axes(side, dice.device)
    dx, dy = ((dice.uniform(count, -0.1, 0.1) * side).round() * 2 / side for _ in range(2))
    picture = framing.look_up(picture, x + dx, y + dy, "nearest", "zeros")
    from_hole = torch.maximum(*((axis - dice.uniform(count, -1, 1)).abs() for axis in (x, y)))
    picture = picture * (from_hole > 0.25)
    return (blur(picture, haze) if haze > 0.3 else picture) + 0.5


def thumbnail_distance(fake: Tensor, real: Tensor) -> Tensor:
    def thumbnails(picture: Tensor, side: int) -> Tensor:
        return F.avg_pool2d(picture, picture.shape[2] // side).flatten(1) / side

    return torch.stack([energy(thumbnails(fake, n), thumbnails(real, n)) for n in (2, 8, 16)]).sum()


def energy(fake: Tensor, real: Tensor) -> Tensor:
    """The energy distance of two sets of vectors, less the term of the real ones alone."""
    return 2 * _mean_distance(fake, real) - _mean_distance(fake, fake)


def _mean_distance(a: Tensor, b: Tensor) -> Tensor:
    """Within one set, a vector's distance from itself is left out."""
    distances = ((a[:, None] - b).square().sum(2) + 1e-8).sqrt()
    return distances.sum() / (len(a) * (len(b) - (a is b)))
