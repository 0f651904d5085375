"""Contact sheets."""

import io

from PIL import Image
from torch import Tensor


def contact_sheet(pictures: Tensor) -> bytes:
    """A JPEG of [row, column, 3, h, w] encoded pictures, 0 to 1."""
    grid = pictures.permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
    codes = (grid.nan_to_num().clamp(0, 1) * 255).round().byte().cpu().numpy()
    file = io.BytesIO()
    Image.fromarray(codes).save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()
