"""The discriminator at work: it pulls generated pictures toward real ones, and learns."""

import torch
from torch import Tensor, nn

from glowhdr.networks.device import mixed_precision
from glowhdr.training.critic import Features, Heads, PlainLens, ProjectedLens, total
from glowhdr.training.plan import Plan
from glowhdr.training.team import Team

RATE = 4e-4
PLAIN_RATE = 2e-3


class Adversary:
    def __init__(self, plan: Plan, team: Team, side: int, patch: int) -> None:
        self.device = team.device
        projected = plan.recipe.critic == "projected"
        # The lens's random mixing isn't saved: it follows from this seed.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(plan.recipe.seed)
            self.lens = ProjectedLens(plan.backbone) if projected else PlainLens()
            self.heads = Heads(self.lens, patch, side)
        for module in (self.lens.eval().requires_grad_(False), self.heads):
            module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            if plan.compile:
                module.compile(dynamic=False)
        self.shared_heads: nn.Module = team.share(self.heads)
        self.optimizer = torch.optim.Adam(
            self.heads.parameters(), RATE if projected else PLAIN_RATE, (0.0, 0.99), fused=True
        )

    def look(self, picture: Tensor) -> Features:
        with mixed_precision(self.device):
            features: Features = self.lens(picture)
        return features

    def doubt(self, fake: Features, where: Tensor | None = None) -> Tensor:
        """The generator's loss."""
        with mixed_precision(self.device):
            return -total(self.heads(fake)[0], where)

    def learn(self, fake: Features, real: Tensor, where: Tensor | None = None) -> Tensor:
        """One step on the hinge loss."""
        with mixed_precision(self.device):
            on_fake, on_real = self.shared_heads([x.detach() for x in fake], self.look(real))
        loss = total([(1 + x).relu() for x in on_fake] + [(1 - x).relu() for x in on_real], where)
        self.optimizer.zero_grad()
        loss.backward()
        safe_step(self.optimizer, self.heads, longest=1000)
        return loss.detach()


def safe_step(optimizer: torch.optim.Optimizer, module: nn.Module, longest: float) -> None:
    """Shorten a long gradient, and skip one that isn't finite."""
    if nn.utils.clip_grad_norm_(module.parameters(), longest).isfinite():
        optimizer.step()
