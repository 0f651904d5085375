import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from glowhdr.errors import OptionError, SetupError
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.errors import NoRoomError, QueueFullError, StorageQuotaError, TooManyJobsError
from glowhdr_jobs.schema import metadata
from glowhdr_jobs.settings import ServiceSettings
from tests.jobs.parts import PARTS, add, backend_on, changed


def at_once(work, count=8):
    barrier = threading.Barrier(count)

    def released(_):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(released, range(count)))


def test_the_migrations_build_exactly_the_schema(backend):
    with backend.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def migrate_with_the_others(barrier):
    import alembic.command  # noqa: F401

    backend = Backend(ServiceSettings())
    barrier.wait()
    backend.prepare(patience=10, store=False)


@pytest.mark.parametrize("parts", PARTS)
def test_several_gateways_may_migrate_an_empty_database_at_once(parts, tmp_path, monkeypatch):
    with backend_on(parts, tmp_path, monkeypatch, prepare=False) as backend:
        spawn = get_context("spawn")
        barrier = spawn.Barrier(3)
        gateways = [spawn.Process(target=migrate_with_the_others, args=[barrier]) for _ in range(3)]
        for gateway in gateways:
            gateway.start()
        for gateway in gateways:
            gateway.join()
        assert [gateway.exitcode for gateway in gateways] == [0, 0, 0]
        assert backend.table.get(add(backend).id)


def test_a_database_from_a_later_release_is_refused(backend):
    backend.database.change(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="later release"):
        backend.prepare()


def test_a_job_reads_back_as_it_was_added(backend):
    job = add(backend, name="O'Neill; 雪.jpg")
    assert backend.table.get(job.id) == job


def test_pages_hold_each_of_an_owners_jobs_once_and_newest_first(backend):
    ids = [add(backend).id for _ in range(7)]
    add(backend, owner="bob")
    backend.table.cancel(ids[2])
    first = backend.table.page("ann", limit=4)
    rest = backend.table.page("ann", limit=4, before=first[-1].id)
    assert [job.id for job in first + rest] == ids[::-1]
    both = backend.table.page("ann", limit=6, statuses=["canceled", "queued"])
    assert [job.id for job in both] == ids[:0:-1]
    assert [j.id for j in backend.table.page("ann", limit=9, statuses=["canceled"])] == [ids[2]]
    assert backend.table.page("eve", limit=9) == []


def test_racing_requests_with_one_idempotency_key_make_one_job(backend):
    assert len({job.id for job in at_once(lambda: add(backend, idempotency_key="k"))}) == 1
    assert add(backend, owner="bob", idempotency_key="k").owner == "bob"


def test_an_expired_job_frees_its_idempotency_key(backend):
    first = add(backend, idempotency_key="k")
    changed(backend, result_ttl=1e-6).table.cancel(first.id)
    assert add(backend, idempotency_key="k").id != first.id


def test_limits_hold_under_racing_requests(backend):
    limited = changed(backend, max_queued_per_key=3, max_queued=4)

    def try_to_add():
        with suppress(NoRoomError):
            return add(limited)

    assert len(list(filter(None, at_once(try_to_add)))) == 3
    with pytest.raises(TooManyJobsError):
        add(limited)
    add(limited, owner="bob")
    with pytest.raises(QueueFullError):
        add(limited, owner="bob")


def test_uploads_and_masks_count_as_stored_bytes_until_they_are_removed(backend):
    limited = changed(backend, max_stored_bytes_per_key=250)
    job = add(limited)
    limited.table.set_mask(job, b"m" * 60)
    with pytest.raises(StorageQuotaError):
        add(limited)
    limited.table.set_mask(job, b"m" * 50)
    add(limited)
    with pytest.raises(StorageQuotaError):
        limited.table.set_mask(job, b"m" * 51)
    assert limited.table.mask(job.id) == b"m" * 50
    limited.table.remove(job.id)
    assert limited.table.mask(job.id) is None
    add(limited)


def test_a_key_is_stored_only_as_a_hash_and_can_be_revoked(backend):
    key = backend.keys.create("ann")
    (record,) = backend.keys.all()
    assert key[5:] not in repr(record)
    assert backend.keys.owner(key) == record.id
    assert backend.keys.owner(record.sha256) is None
    with pytest.raises(OptionError, match="already"):
        backend.keys.create("ann")
    backend.keys.revoke("ann")
    assert backend.keys.owner(key) is None
    assert backend.keys.owner(backend.keys.create("ann")) != record.id
