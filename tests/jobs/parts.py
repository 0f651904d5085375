"""A backend in this process, and jobs to put in it."""

import os
from contextlib import ExitStack, closing, contextmanager

from glowhdr.options import Options
from glowhdr_cli.embedded import EmbeddedBroker
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.job import Job, new_job_id
from glowhdr_jobs.leases import Outcome
from glowhdr_jobs.settings import ServiceSettings
from tests.backends import deployment_settings

PARTS = ("embedded", "deployed")
OUTCOME = Outcome(0.1, [2.0], "hash", read_seconds=0.1, method_seconds=0.2, gain_map_bytes=7)


@contextmanager
def backend_on(parts, folder, monkeypatch, prepare=True):
    with ExitStack() as stack:
        if parts == "embedded":
            env = {"GLOWHDR_BROKER_URL": stack.enter_context(closing(EmbeddedBroker())).url}
        else:
            env = deployment_settings()
        for name in [name for name in os.environ if name.startswith("GLOWHDR_")]:
            monkeypatch.delenv(name)
        for name, value in (env | {"GLOWHDR_DATA_DIR": str(folder / "data")}).items():
            monkeypatch.setenv(name, value)
        backend = Backend(ServiceSettings())
        stack.callback(backend.database.close)
        if prepare:
            backend.prepare()
        yield backend


def changed(backend, **settings):
    """The same table, store and broker, under other settings."""
    return Backend(backend.settings.model_copy(update=settings))


def new_job(owner="ann", lane="quick", **fields):
    facts = {"name": "a.jpg", "format": "JPEG", "width": 4, "height": 3, "upload_bytes": 100}
    facts["options"] = Options(candidates=1).model_dump()
    return Job(id=new_job_id(), owner=owner, lane=lane, fingerprint="f", **facts | fields)


def add(backend, photo=None, **fields):
    job = new_job(**fields)
    if photo is not None:
        backend.store.write(job.upload_key, photo)
    return backend.table.add(job)


def stored(backend, key):
    try:
        return backend.store.read(key)
    except FileNotFoundError:
        return None
