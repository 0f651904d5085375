"""The formats that a candidate is saved in."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from glowhdr.errors import OptionError
from glowhdr.options import ExportOptions

if TYPE_CHECKING:
    from glowhdr.compose import Composite
    from glowhdr.export.credits import Credits

# Raise it whenever the same photo and gain map would give other bytes: caches and ETags hold it.
RENDER_VERSION = 1


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    summary: str
    module: str

    def write(
        self, composite: "Composite", credits: "Credits", options: ExportOptions, path: Path
    ) -> None:
        import_module(f"glowhdr.export.{self.module}").write(composite, credits, options, path)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("exr", "image/x-exr", "Half-float OpenEXR, for 3D and compositing.", "exr"),
        Format("jpg", "image/jpeg", "The photo plus a gain map, for sharing.", "gain_map_jpeg"),
        Format("avif", "image/avif", "10-bit PQ AVIF, for HDR screens and the web.", "avif"),
        Format("tif", "image/tiff", "32-bit float TIFF, for Lightroom and Photoshop.", "tiff"),
        Format("hdr", "image/vnd.radiance", "Radiance RGBE, for older 3D tools.", "radiance"),
    )
}
PREVIEW = Format("preview", "image/jpeg", "An ordinary JPEG, highlights in range.", "preview")
_BY_NAME = FORMATS | {"preview": PREVIEW, "jpeg": FORMATS["jpg"], "tiff": FORMATS["tif"]}


def find_format(name: str | None, path: Path) -> Format:
    """By name, or else by the path's suffix."""
    name = name or path.suffix.lower().removeprefix(".")
    if name not in _BY_NAME:
        raise OptionError(f"There is no format '{name}'. The formats are: {', '.join(FORMATS)}.")
    return _BY_NAME[name]
