"""The service under load, on loopback: `python -m benchmarks.load polling` or `memory`."""

import asyncio
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil
import sqlalchemy as sql

from glowhdr_cli.client import Client
from glowhdr_jobs.database import Database
from glowhdr_jobs.schema import jobs
from glowhdr_jobs.settings import ServiceSettings
from tests.deployment.fleet import LEAN, Fleet, cpu_seconds, family, thin_prior, variables
from tests.pictures import encode, sunset
from tests.service import serving

_FIRST_ID = 10**9


@click.group(context_settings={"show_default": True})
def main() -> None:
    pass


@main.command()
@click.option("--clients", default=200)
@click.option("--interval", default=1.0, help="Mean seconds between one client's polls.")
@click.option("--rows", default=100_000, help="Jobs in the table, all of the polling key.")
@click.option("--seconds", default=30)
@click.option("--embedded", is_flag=True, help="`glowhdr serve`, not Redis and PostgreSQL.")
def polling(clients: int, interval: float, rows: int, seconds: int, embedded: bool) -> None:
    """Time status answers while 12 MP photos go up, are rebuilt, and come down as EXR."""
    photo, stop, done = encode(sunset(4000, 3000)), threading.Event(), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as scratch,
        _one_gateway(Path(scratch), embedded) as (gateway, key, settings),
        Client(gateway.url, key) as client,
        ThreadPoolExecutor() as pool,
    ):

        def batch(target: Path) -> None:
            while not stop.is_set():
                job = client.wait(client.submit(photo, candidates=1))
                client.download(job, target, overwrite=True)
                done.update(photos=1, bytes=target.stat().st_size)
                client.delete(job)

        first = client.wait(client.submit(encode(sunset()), candidates=4))
        _copy_job(Database(settings), first.id, rows)
        batches = [pool.submit(batch, Path(scratch, f"{n}.exr")) for n in range(3)]
        process = psutil.Process(gateway.process.pid)
        before, _ = cpu_seconds([process]), psutil.cpu_percent()
        try:
            port = int(gateway.url.rpartition(":")[2])
            waits = asyncio.run(_poll_all(port, key, clients, interval, rows, seconds))
            busy, spent = psutil.cpu_percent(), cpu_seconds([process]) - before
            meanwhile = done.copy()
        finally:
            stop.set()
        for future in batches:
            future.result()

    waits["all"] = [wait for kind in waits.values() for wait in kind]
    for kind, found in waits.items():
        p50, p99, most = 1000 * np.percentile(found, [50, 99, 100])
        print(
            f"{kind:8} {len(found):6} answers: p50 {p50:5.1f}, p99 {p99:5.1f}, max {most:5.1f} ms"
        )
    print(f"meanwhile: {meanwhile['photos']} photos, {meanwhile['bytes'] / 1e6:.0f} MB downloaded")
    print(f"processor {busy:.0f}% busy; the gateway's own process took {spent / seconds:.2f} cores")


@contextmanager
def _one_gateway(folder: Path, embedded: bool) -> Iterator[tuple[Any, str, ServiceSettings]]:
    chosen = {"require_keys": True, "render_processes": 2, "max_stored_bytes_per_key": 10**15}
    if embedded:
        with serving(folder, LEAN | variables(chosen)) as service:
            settings = ServiceSettings(data_dir=service.data_dir, database_url=None)
            yield service, service.make_key("load"), settings
    else:
        with Fleet(folder, gateways=1, workers=1, **chosen) as fleet:
            settings = ServiceSettings(database_url=fleet.env["GLOWHDR_DATABASE_URL"])
            yield fleet.gateways[0].command, fleet.key, settings


def _old_id(n: int) -> str:
    return f"{_FIRST_ID + n:032d}"


def _copy_job(database: Database, job_id: str, count: int) -> None:
    numbers = sql.select(sql.literal(_FIRST_ID).label("n")).cte(recursive=True)
    numbers = numbers.union_all(
        sql.select(numbers.c.n + 1).where(numbers.c.n < _FIRST_ID + count - 1)
    )
    new_id = sql.literal(_old_id(0).removesuffix(str(_FIRST_ID))) + numbers.c.n.cast(sql.Text)
    values = [new_id if c.name in ("id", "idempotency_key") else c for c in jobs.c]
    copies = sql.select(*values).join_from(jobs, numbers, jobs.c.id == job_id)
    database.change(sql.insert(jobs).from_select(jobs.c.keys(), copies))
    database.change(sql.text("ANALYZE"))


async def _poll_all(
    port: int, key: str, clients: int, interval: float, rows: int, seconds: int
) -> dict[str, list[float]]:
    """Waits count from when a poll was due, so that a stall can't hide by delaying the next."""
    waits, start = defaultdict[str, list[float]](list), time.monotonic()

    async def poll(rng: random.Random) -> None:
        # Bare sockets, since a full client would take more of the processor than the gateway.
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        due = start + rng.uniform(0, interval)
        while due < start + seconds:
            ids = [_old_id(rng.randrange(rows)) for _ in range(20)]
            paths = {
                "one job": f"/v1/jobs/{ids[0]}",
                "20 ids": f"/v1/jobs?ids={','.join(ids)}",
                "running": "/v1/jobs?status=queued,running",
                "status": "/v1/status",
            }
            (kind,) = rng.choices(list(paths), (80, 10, 5, 5))
            await asyncio.sleep(due - time.monotonic())
            head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n\r\n"
            writer.write(f"GET {paths[kind]} HTTP/1.1\r\n{head}".encode())
            answer = await reader.readuntil(b"\r\n\r\n")
            if not answer.startswith(b"HTTP/1.1 200"):
                raise click.ClickException(answer.decode())
            await reader.readexactly(int(answer.partition(b"content-length:")[2].split()[0]))
            waits[kind].append(time.monotonic() - due)
            due += rng.uniform(0.5, 1.5) * interval
        writer.close()

    async with asyncio.timeout(seconds + 60):
        await asyncio.gather(*(poll(random.Random(n)) for n in range(clients)))
    return waits


@main.command()
@click.option("--jobs", "count", default=1000)
@click.option("--real-prior", is_flag=True, help="The default prior, not a thin stand-in.")
def memory(count: int, real_prior: bool) -> None:
    """The worker's resident memory, over photos of 20 sizes up to 2 MP, as JPEG, PNG and WebP."""
    sizes = [(round(w), round(w * 0.75)) for w in np.geomspace(64, 1600, 20)]
    random.Random(0).shuffle(sizes)
    photos = [encode(sunset(*s), ("jpg", "png", "webp")[n % 3]) for n, s in enumerate(sizes)]
    with tempfile.TemporaryDirectory() as scratch:
        if not real_prior:
            thin_prior(Path(scratch))
        with Fleet(Path(scratch), gateways=1, workers=1) as fleet:
            processes, samples = family(fleet.workers[0].command), []
            with Client(fleet.urls[0], fleet.key) as client:
                waiting = client.submit(photos[0], candidates=1)
                for n in range(1, count + 1):
                    running, waiting = waiting, client.submit(photos[n % 20], candidates=1)
                    client.delete(client.wait(running))
                    # Raises if one was replaced, which would hide a leak.
                    samples.append(sum(p.memory_info().rss for p in processes) / 1e6)
                    if n % 100 == 0:
                        last = samples[-100:]
                        files = sum(p.num_fds() for p in processes)
                        spread = f"median {np.median(last):.1f} MB, most {max(last):.1f} MB"
                        print(f"jobs {n - 99:4} to {n:4}: {spread}, {files} open files", flush=True)


if __name__ == "__main__":
    main()
