"""Child processes that can't outlive this one, even if it is killed."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

# A command is killed this long before the rest of its process group, so that Python's helper
# process can remove the named semaphores that it leaves.
CLEAN_UP_SECONDS = 0.1

# Runs the command, and beside it a watcher. The pipe on standard input closes when this process
# ends, however it ends, and the watcher then kills the command and its whole process group.
_WATCHED = f"""
exec 3<&0
(trap "" TERM; read -r _ <&3; kill -s KILL $$; sleep {CLEAN_UP_SECONDS}; kill -s KILL 0) 2>&- &
exec "$@" </dev/null 3<&-
"""


class Child:
    """In its own process group: Ctrl-C reaches only the parent, which stops it in order."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "glowhdr", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={**os.environ, **(env or {})},
            process_group=0,
        )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        """End it, and all that it started."""
        self._process.kill()
        self._process.wait()
        time.sleep(CLEAN_UP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
