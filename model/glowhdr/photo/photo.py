"""A photo, upright, in its file's own codes."""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glowhdr.arrays import Array, in_parallel, shrink
from glowhdr.errors import OptionError
from glowhdr.photo.clipping import Clipping, find_clipping
from glowhdr.photo.colour import Colour
from glowhdr.photo.colour_tags import ColourTags
from glowhdr.photo.metadata import Metadata
from glowhdr.photo.own_gain import OwnGain
from glowhdr.photo.white import find_white

Region = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True)
class StoredJpeg:
    """The file itself, to serve as the base of a gain-map JPEG."""

    data: bytes = field(repr=False)
    orientation: int
    colour_tags: ColourTags
    has_coarse_chroma: bool


@dataclass(frozen=True)
class View:
    """A region of a photo, at full size or smaller."""

    region: Region
    pixels: Array
    weights: Array
    alpha: Array | None


@dataclass(eq=False, repr=False)
class Photo:
    pixels: Array  # uint8 or uint16 [h, w, 3]
    colour: Colour
    alpha: Array | None = None  # uint8 or uint16 [h, w], straight; None if opaque
    metadata: Metadata = field(default_factory=Metadata)
    own_gain: OwnGain | None = None
    jpeg: StoredJpeg | None = None
    _recent_views: deque[View] = field(default_factory=lambda: deque(maxlen=3), init=False)

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @cached_property
    def visible(self) -> Array:
        """The pixels, with a dark grey for what is transparent: that is no part of the scene."""
        if self.alpha is None:
            return self.pixels
        visible = self.pixels.copy()
        visible[self.alpha <= np.iinfo(self.alpha.dtype).max // 2] = len(self.colour.curves) // 3
        return visible

    @cached_property
    def white(self) -> tuple[int, ...]:
        return find_white(self.visible)

    @cached_property
    def clipping(self) -> Clipping:
        return find_clipping(self.visible, self.white)

    @property
    def clipped_share(self) -> float:
        """0 means that there is nothing to rebuild."""
        return self.clipping.share

    def view(self, region: Region | None = None, width: int | None = None) -> View:
        """Cut, then shrink to `width`. The last few are kept for the next candidate."""
        x, y, columns, rows = region = region or (0, 0, self.width, self.height)
        if not (0 <= x < x + columns <= self.width and 0 <= y < y + rows <= self.height):
            raise OptionError(
                f"The region must lie within the photo's {self.width} x {self.height}."
            )
        if width is not None and width < 1:
            raise OptionError("The width must be 1 or more.")
        width = min(width or columns, columns)
        for view in tuple(self._recent_views):
            if (view.region, view.pixels.shape[1]) == (region, width):
                return view

        def cut(plane: Array) -> Array:
            return shrink(plane[y : y + rows, x : x + columns], height, width)

        height = max(1, round(rows * width / columns))
        pixels, weights = in_parallel(cut, [self.pixels, self.clipping.weights])
        view = View(region, pixels, weights, None if self.alpha is None else cut(self.alpha))
        self._recent_views.append(view)
        return view
