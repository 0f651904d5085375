"""Table, store and broker together, as one process holds them."""

import os
import stat
import time
from pathlib import Path

import structlog

from glowhdr.errors import SetupError
from glowhdr_jobs.broker import Broker
from glowhdr_jobs.database import Database
from glowhdr_jobs.errors import UnavailableError
from glowhdr_jobs.keys import Keys
from glowhdr_jobs.leases import Leases
from glowhdr_jobs.logs import cause_of
from glowhdr_jobs.roster import Roster
from glowhdr_jobs.settings import DATABASE_FILE, ServiceSettings
from glowhdr_jobs.store import FileStore
from glowhdr_jobs.table import JobTable

log = structlog.get_logger()


class Backend:
    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.table = JobTable(self.database, settings)
        self.leases = Leases(self.database, settings)
        self.roster = Roster(self.database, settings)
        self.keys = Keys(self.database)
        self.store = FileStore(settings)
        self.broker = Broker(settings)

    def prepare(self, patience: float = 60, store: bool = True) -> None:
        """Migrate the table and make the folders, waiting for servers that are starting too."""
        if self.settings.database_url is None:
            make_private(self.settings.data_dir)
        deadline = time.monotonic() + patience
        while True:
            try:
                self.database.migrate()
                if store:
                    self.store.prepare()
                return
            except UnavailableError as error:
                if time.monotonic() >= deadline:
                    raise SetupError(f"{error} {cause_of(error)}") from error
                log.warning("waiting to start", detail=str(error), cause=cause_of(error))
                time.sleep(1)


def make_private(folder: Path) -> None:
    """Make the data folder, closed to other users unless it holds other things as well."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        ours = (folder / DATABASE_FILE).exists() or not any(folder.iterdir())
        if mode & 0o077 and ours and not mode & stat.S_ISVTX and _is_mine(folder):
            folder.chmod(0o700)
    except OSError as error:
        raise SetupError(f"The data folder {folder} can't be used: {error.strerror}.") from error


def _is_mine(folder: Path) -> bool:
    return folder.stat().st_uid == os.geteuid()
