"""What a format can't hold."""

from glowhdr.compose import Composite
from glowhdr.errors import TooLargeError


def check_sides(composite: Composite, format_name: str, longest: int) -> None:
    if max(composite.height, composite.width) > longest:
        raise TooLargeError(
            f"{format_name} holds at most {longest} pixels a side, and this photo has "
            f"{composite.width} x {composite.height}. Take EXR or TIFF."
        )
