"""What can go wrong, in words for the user. `code` is stable, for programs."""

from typing import ClassVar


class GlowHDRError(Exception):
    code: ClassVar[str] = "error"


class InputError(GlowHDRError, ValueError):
    """The caller can mend it: the photo or an option is at fault."""


class EmptyFileError(InputError):
    code = "empty-file"


class UnsupportedFileError(InputError):
    """No picture at all, or a kind that isn't read: camera raw, an animation."""

    code = "unsupported-file"


class AlreadyHDRError(InputError):
    code = "already-hdr"


class DamagedFileError(InputError):
    code = "damaged-file"


class TooLargeError(InputError):
    code = "too-large"


class OptionError(InputError):
    code = "invalid-option"


class PriorError(InputError):
    """A prior is unknown, damaged, or of the wrong kind for the method."""

    code = "invalid-prior"


class SetupError(GlowHDRError):
    """This machine lacks something: a device, an extra, or downloaded weights."""

    code = "setup"
