"""What to train, and for how long. Free of torch, so that the command's help is instant."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from glowhdr.errors import OptionError
from glowhdr.priors.architecture import Architecture, Kind
from glowhdr.priors.format import SUFFIX
from glowhdr.priors.name import PRIOR_NAME

CameraName = Literal["random", "fixed", "none"]
CriticName = Literal["projected", "plain"]
UNGUIDED_SIZES = (32, 64, 128, 256, 512)


@dataclass(frozen=True)
class Recipe:
    """How a run learns. A run can be resumed only with the recipe that it began with."""

    kind: Kind = "unguided"
    # The side of the training pictures; by default 256, or the size of an unguided start.
    size: int | None = None
    # Scales the channels of a generator that starts from nothing.
    capacity: float = 1.0
    # Pictures in a step, for each process.
    batch: int = 32
    # Adam's step size for the generator; by default 0.004, or a quarter of that from a prior.
    rate: float | None = None
    # What the discriminator looks at: ImageNet features, or the pixels themselves.
    critic: CriticName = "projected"
    seed: int = 0
    # Unguided: the camera's response. With none there is no exposure and no clipping either.
    camera: CameraName = "random"
    exposure_variance: float = 1.0
    # Guided: the discriminator's pull as a multiple of the error's; at 0 there is none.
    realism: float = 1.3
    # Guided: the share of each batch that comes from HDR files, if there are any.
    hdr_share: float = 0.28

    def architecture(self) -> Architecture:
        """For a generator that starts from nothing."""
        widths = Architecture(self.kind).widths
        if self.kind == "unguided":
            if self.size not in (None, *UNGUIDED_SIZES):
                raise OptionError(f"An unguided prior's size must be one of {UNGUIDED_SIZES}.")
            widths = (*widths, 16)[: (self.size or 256).bit_length() - 3]
        scaled = tuple(8 * max(1, round(width * self.capacity / 8)) for width in widths)
        return Architecture(self.kind, scaled, noisy_levels=min(4, len(widths) - 1))

    def side(self, architecture: Architecture) -> int:
        side = self.size or architecture.size
        if architecture.kind == "unguided" and side != architecture.size:
            raise OptionError(f"This prior draws at size {architecture.size}, not {side}.")
        if side % 32:
            raise OptionError("The size must be a multiple of 32.")
        return side


@dataclass(frozen=True)
class Plan:
    photos: Path
    out: Path  # the prior's file
    recipe: Recipe = Recipe()
    hdr: Path | None = None
    start: Path | None = None  # a prior's file
    # The run ends at whichever comes first. Both count from its very beginning, across resumes.
    minutes: float | None = 30
    steps: int | None = None
    device: str = "auto"
    backbone: Path | None = None  # EfficientNet-B0's weights; by default the hub's
    compile: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.out.suffix != SUFFIX or not re.fullmatch(PRIOR_NAME, self.out.stem):
            raise OptionError(
                f"'{self.out.name}' can't name a prior. Use up to 64 letters, digits, '.', '_' "
                f"and '-', then {SUFFIX}."
            )
        if self.hdr and self.recipe.kind != "guided":
            raise OptionError("Only a guided prior learns from HDR files.")
        numbers = (self.minutes, *vars(self.recipe).values())
        if not all(math.isfinite(n) for n in numbers if isinstance(n, float)):
            raise OptionError("Numbers must be finite.")
        if not (self.minutes or self.steps):
            raise OptionError("A run needs a budget of minutes or of steps.")

    @property
    def folder(self) -> Path:
        """Holds the checkpoint, the log, the sample sheets and the decoded pictures."""
        return self.out.with_suffix(".run")

    def progress(self, step: int, seconds: float) -> float:
        by_steps = step / self.steps if self.steps else 0
        by_time = seconds / 60 / self.minutes if self.minutes else 0
        return min(1, max(by_steps, by_time))


@dataclass
class Standing:
    """Where a run stands."""

    step: int = 0
    seconds: float = 0
    best_error: float | None = None  # on the held-out pictures, of the weights in the prior's file
    best_step: int = 0
    exam_version: int = 1  # of the exam that gave that error
