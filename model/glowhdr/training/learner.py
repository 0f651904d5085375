"""A generator in training, with its optimiser and the running average of its weights."""

import copy
import math

import torch

from glowhdr.networks.generator import Generator
from glowhdr.networks.load import load_generator
from glowhdr.priors.catalog import open_prior
from glowhdr.training.adversary import safe_step
from glowhdr.training.checkpoint import Parts
from glowhdr.training.dice import Dice
from glowhdr.training.guided import GuidedLesson
from glowhdr.training.lesson import Lesson
from glowhdr.training.pictures import Pictures
from glowhdr.training.plan import Plan
from glowhdr.training.team import Team
from glowhdr.training.unguided import UnguidedLesson

RATE, RATE_FROM_PRIOR = 0.004, 0.001
# Seeds are (the recipe's, one of these, ...), so that no two uses share their dice.
TEACHING, EXAMINING = 1, 2


class Learner:
    def __init__(self, plan: Plan, team: Team) -> None:
        self.team, recipe = team, plan.recipe
        if plan.start:
            prior = open_prior(plan.start, recipe.kind)
            self.generator = copy.deepcopy(load_generator(prior, team.device))
        else:
            self.generator = Generator(recipe.architecture()).randomise(recipe.seed).to(team.device)
        # This is what gets examined and shipped: it is steadier than any one step's weights.
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.generator.requires_grad_(True)
        # DDP refuses weights that get no gradient.
        for level in list(self.generator.levels)[self.generator.architecture.noisy_levels :]:
            level.get_parameter("noise_gain").requires_grad_(False)

        self.side = recipe.side(self.generator.architecture)
        kind = GuidedLesson if recipe.kind == "guided" else UnguidedLesson
        self.lesson: Lesson = kind(plan, team, self.generator, self.side)
        self.rate = recipe.rate or (RATE_FROM_PRIOR if plan.start else RATE)
        weights = self.generator.named_parameters()
        rest = [weight for name, weight in weights if not name.startswith("mapping")]
        groups = [
            {"params": rest, "share": 1.0},
            {"params": list(self.generator.mapping.parameters()), "share": kind.mapping_share},
        ]
        self.optimizer = torch.optim.Adam(groups, betas=(kind.momentum, 0.99), fused=True)

    @property
    def parts(self) -> Parts:
        """What a checkpoint holds."""
        parts: Parts = {
            "generator": self.generator,
            "average": self.average,
            "optimizer": self.optimizer,
            "lengths": self.lesson.lengths,
        }
        if adversary := self.lesson.adversary:
            return {**parts, "heads": adversary.heads, "heads-optimizer": adversary.optimizer}
        return parts

    def learn(self, pictures: Pictures, step: int, progress: float) -> dict[str, float]:
        """One step. The rate rises quickly, holds for half of the run, and then falls."""
        rise = self.lesson.warmth(step, progress)
        fall = max(self.lesson.final_share, math.cos(math.pi * max(0, progress - 0.5)) ** 2)
        for group in self.optimizer.param_groups:
            group["lr"] = self.rate * group["share"] * rise * fall
        self.optimizer.zero_grad()
        dice = Dice(self.team.device, self.lesson.recipe.seed, TEACHING, step, self.team.rank)
        figures = self.lesson.teach(pictures, dice, step, progress)
        safe_step(self.optimizer, self.generator, self.lesson.longest_gradient)
        with torch.no_grad():
            pairs = zip(self.average.parameters(), self.generator.parameters(), strict=True)
            for mean, weight in pairs:
                mean.lerp_(weight, max(0.002, 10 / (step + 10)))
        return {name: float(figure.detach()) for name, figure in figures.items()}

    @torch.no_grad()
    def examine(self, pictures: Pictures) -> tuple[float, torch.Tensor]:
        """The same exam every time, so that its errors compare."""
        dice = Dice(self.team.device, self.lesson.recipe.seed, EXAMINING)
        return self.lesson.examine(self.average, pictures, dice)
