"""Child processes that can't outlive this one, even if it is killed."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

# Runs the command, and beside it a watcher. The pipe on standard input closes when this process
# ends, however it ends, and the watcher then kills the command's whole process group.
_WATCHED = """
exec 3<&0
(trap "" TERM; read -r _ <&3; kill -s KILL 0) &
exec "$@" </dev/null 3<&-
"""


class Child:
    """In its own process group: Ctrl-C reaches only the parent, which stops it in order."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "glowhdr", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            process_group=0,
        )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        """End it, and all that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
