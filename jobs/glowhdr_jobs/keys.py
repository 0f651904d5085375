"""API keys. A key is 256 random bits, so a plain hash is enough to store it safely."""

import hashlib
import secrets
import time
from dataclasses import dataclass

from sqlalchemy import insert, or_, select, update

from glowhdr.errors import OptionError
from glowhdr_jobs.database import Database
from glowhdr_jobs.schema import api_keys

_ACTIVE = api_keys.c.revoked_at.is_(None)


@dataclass(frozen=True)
class KeyRecord:
    id: str
    name: str
    sha256: str
    created_at: float
    revoked_at: float | None


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str) -> str:
        """Returns the key, which can't be read back later."""
        if not (name.isprintable() and 0 < len(name.strip()) <= 100):
            raise OptionError("A key's name is 1 to 100 printable characters.")
        key = f"glow_{secrets.token_urlsafe(32)}"
        with self._database.exclusive() as connection:
            if connection.scalar(select(api_keys.c.id).where(_ACTIVE, api_keys.c.name == name)):
                raise OptionError(f"There is a key named '{name}' already.")
            connection.execute(
                insert(api_keys).values(
                    id=secrets.token_hex(8), name=name, sha256=_hash(key), created_at=time.time()
                )
            )
        return key

    def owner(self, key: str) -> str | None:
        """The id that the key's jobs are filed under, unless it is unknown or revoked."""
        query = select(api_keys.c.id).where(_ACTIVE, api_keys.c.sha256 == _hash(key))
        return next(iter(self._database.column(query)), None)

    def all(self) -> list[KeyRecord]:
        query = select(api_keys).order_by(api_keys.c.created_at)
        return [KeyRecord(**row) for row in self._database.rows(query)]

    def revoke(self, name_or_id: str) -> None:
        named = or_(api_keys.c.name == name_or_id, api_keys.c.id == name_or_id)
        revocation = update(api_keys).where(_ACTIVE, named).values(revoked_at=time.time())
        if not self._database.change(revocation):
            raise OptionError(f"No key in use has the name or id '{name_or_id}'.")


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
