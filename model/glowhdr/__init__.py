"""GlowHDR gives an overexposed photo its highlights back.

Results are linear light with Rec.709 primaries, and 1.0 is the photo's white.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glowhdr.errors import GlowHDRError
    from glowhdr.options import Options
    from glowhdr.pipeline import reconstruct
    from glowhdr.result import Candidate, Result

__all__ = ["Candidate", "GlowHDRError", "Options", "Result", "reconstruct"]

# Imported at first use, so that the networks and the trainer need no image format's package.
_HOMES = {
    "Candidate": "result",
    "GlowHDRError": "errors",
    "Options": "options",
    "Result": "result",
    "reconstruct": "pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'glowhdr' has no attribute {name!r}")
    return getattr(import_module(f"glowhdr.{_HOMES[name]}"), name)
