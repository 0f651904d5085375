"""The shape of a generator, as a prior's file records it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["guided", "unguided"]


@dataclass(frozen=True)
class Architecture:
    # A guided generator reads a photo and gives the stops that it lost to clipping. An unguided
    # one draws log2 radiance from a code alone.
    kind: Kind
    # Channels of each level, coarse to fine. Each level doubles the picture's sides.
    widths: tuple[int, ...] = (224, 224, 192, 128, 64, 32)
    z_dim: int = 64
    w_dim: int = 192
    # How many of the coarse levels take noise. Finer noise only turns into grain.
    noisy_levels: int = 4

    def __post_init__(self) -> None:
        sizes = (*self.widths, self.z_dim, self.w_dim, self.noisy_levels)
        if not (
            self.kind in ("guided", "unguided")
            and all(isinstance(size, int) and 0 < size <= 4096 for size in sizes)
            and 3 <= len(self.widths) <= 8
            and self.noisy_levels <= len(self.widths)
        ):
            raise ValueError("no generator has this shape")

    @property
    def stride(self) -> int:
        """A picture's sides must be multiples of this."""
        return 1 << (len(self.widths) - (self.kind == "guided"))

    @property
    def size(self) -> int:
        """The side of the square pictures that the generator is trained on by default."""
        return 4 << len(self.widths)
