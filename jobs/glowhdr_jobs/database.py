"""Connections to SQLite or PostgreSQL, and all that differs between the two."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Double,
    Engine,
    Executable,
    create_engine,
    event,
    exc,
    literal_column,
    make_url,
)

from glowhdr.errors import SetupError
from glowhdr_jobs.errors import DiskFullError, UnavailableError, is_disk_full
from glowhdr_jobs.settings import DATABASE_FILE, ServiceSettings

ADVISORY_LOCK = 0x676C6F77  # "glow"


class Database:
    """Each statement commits by itself, except inside `exclusive`."""

    def __init__(self, settings: ServiceSettings) -> None:
        url = _url(settings)
        if url.get_backend_name() == "sqlite":
            self.engine = _sqlite_engine(url, synchronous="FULL")
            self._hasty_engine = _sqlite_engine(url, synchronous="NORMAL")
            self._begin = "BEGIN IMMEDIATE"
            clock = "((julianday('now') - 2440587.5) * 86400)"
        else:
            self.engine = self._hasty_engine = _postgresql_engine(url)
            self._begin = f"BEGIN; SELECT pg_advisory_xact_lock({ADVISORY_LOCK})"
            clock = "date_part('epoch', statement_timestamp())"
        # Leases go by the database's clock, since the hosts' clocks may differ.
        self.now = literal_column(clock, Double)

    @contextmanager
    def connect(self, durable: bool = True) -> Iterator[Connection]:
        """Unless `durable`, SQLite doesn't wait for the disk, and a power cut may undo it."""
        try:
            with (self.engine if durable else self._hasty_engine).connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            if "disk is full" in str(error) or is_disk_full(error):
                raise DiskFullError from error
            raise UnavailableError("The job database can't be reached.") from error

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """A transaction that runs while no other such transaction does, on any host."""
        with self.connect() as connection:
            connection.exec_driver_sql(self._begin)
            yield connection
            connection.exec_driver_sql("COMMIT")

    def rows(
        self, statement: Executable, durable: bool = True, **values: object
    ) -> list[dict[str, Any]]:
        with self.connect(durable) as connection:
            result = connection.execute(statement, values)
            names = tuple(result.keys())
            return [dict(zip(names, row, strict=True)) for row in result.all()]

    def column(self, statement: Executable) -> Sequence[Any]:
        with self.connect() as connection:
            return connection.scalars(statement).all()

    def change(self, statement: Executable, durable: bool = True) -> int:
        """Returns how many rows changed."""
        with self.connect(durable) as connection:
            return connection.execute(statement).rowcount

    def close(self) -> None:
        self.engine.dispose()
        self._hasty_engine.dispose()

    def migrate(self) -> None:
        """Bring the tables up to date, wholly or not at all. Any number may call it at once."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "glowhdr_jobs:migrations")
        with self.exclusive() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise SetupError(
                    f"The job database is from a later release of GlowHDR. Upgrade. ({error})"
                ) from error


def _url(settings: ServiceSettings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / DATABASE_FILE))
    text = settings.database_url.get_secret_value()
    if not text.startswith(("sqlite:///", "postgres://", "postgresql://", "postgresql+psycopg://")):
        raise SetupError("GLOWHDR_DATABASE_URL must start with postgresql:// or sqlite:///.")
    return make_url(text)


def _engine(url: URL, **options: object) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_size=10,
        max_overflow=0,
        pool_timeout=10,
        pool_use_lifo=True,
        hide_parameters=True,
        **options,
    )


def _sqlite_engine(url: URL, synchronous: str) -> Engine:
    engine = _engine(url, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", f"synchronous={synchronous}", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    # Without these, a host that vanishes blocks its callers for a quarter of an hour.
    patience = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
    try:
        return _engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            # A prepared statement's one plan for all values would ignore how rare a status is.
            connect_args={**patience, "prepare_threshold": None},
        )
    except ImportError as error:
        raise SetupError("PostgreSQL needs GlowHDR's 'deploy' extra.") from error
