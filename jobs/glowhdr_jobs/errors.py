"""What can go wrong around a job, as opposed to in its photo."""

import errno
import os

from glowhdr.errors import GlowHDRError


class UnavailableError(GlowHDRError):
    """The database, the file store or the broker is away. Trying again later may work."""

    code = "unavailable"


class DiskFullError(UnavailableError):
    code = "disk-full"

    def __init__(self, message: str = "The server's disk is full.") -> None:
        super().__init__(message)


class NoRoomError(GlowHDRError):
    """A limit is reached. There will be room again when jobs have run, or have gone."""


class QueueFullError(NoRoomError):
    code = "queue-full"


class TooManyJobsError(NoRoomError):
    code = "too-many-jobs"


class StorageQuotaError(NoRoomError):
    code = "storage-quota"


class TimeLimitError(GlowHDRError):
    code = "time-limit"

    @classmethod
    def after(cls, seconds: float) -> "TimeLimitError":
        return cls(f"The job ran past its time limit of {seconds:g} s.")


class WorkerLostError(GlowHDRError):
    code = "worker-lost"


class OutOfMemoryError(GlowHDRError):
    code = "out-of-memory"


class InternalError(GlowHDRError):
    code = "internal"


def is_disk_full(error: BaseException) -> bool:
    # Native writers give only the text.
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or os.strerror(errno.ENOSPC) in str(error)


def is_out_of_memory(error: BaseException) -> bool:
    # CUDA, MPS, torch's CPU allocator and OpenCV share no exception type.
    signs = ("out of memory", "can't allocate memory", "insufficient memory")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)
