"""The fault drill: the same photos twice, once in peace and once while parts are killed."""

import hashlib
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from glowhdr_cli.client import Client
from tests.deployment.fleet import Fleet, family, thin_prior
from tests.pictures import encode, sunset
from tests.service import until

FAULTS = ("worker", "job process", "gateway", "Redis", "PostgreSQL", "everything")
LEASE_SECONDS = 3

# The database itself notes every change of state, in the transaction that makes it.
_AUDIT = """
CREATE TABLE audit (id text, was text, became text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO audit VALUES (NEW.id, OLD.status, NEW.status); RETURN NULL; END';
CREATE TRIGGER noting AFTER INSERT OR UPDATE OF status ON jobs
    FOR EACH ROW EXECUTE FUNCTION note();
"""


@dataclass
class Findings:
    jobs: int
    kills: Counter
    made: int  # jobs in the table; more than `jobs` if a repeated upload made a second
    ended_once: int
    equal: int
    distinct: int  # among the undisturbed results, so that equality means something
    requeued: int
    repeated_requests: int
    errors: list

    @property
    def passed(self):
        counts = {self.jobs, self.made, self.ended_once, self.equal, self.distinct}
        return len(counts) == 1 and not self.errors


def run_drill(folder, jobs, faults, longest_outage, seed=0):
    thin_prior(folder)
    photos = [encode(sunset(96, 64, n)) for n in range(jobs)]
    rng, waits = random.Random(seed), []
    with ExitStack() as stack:
        fleet = stack.enter_context(Fleet(folder, lease_seconds=LEASE_SECONDS, sweep_seconds=0.5))
        pool = stack.enter_context(ThreadPoolExecutor(32))
        clients = [
            stack.enter_context(Client(url, fleet.key, patience=120, on_wait=waits.append))
            for url in fleet.urls
        ]

        def result(n):
            """Up by one gateway, and down by the other."""
            up, down = clients[n % 2], clients[1 - n % 2]
            job = up.wait(up.submit(photos[n], candidates=1), timeout=180)
            path = down.download(job, folder / f"{job.id}.exr")
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            path.unlink()
            return digest

        expected = list(pool.map(result, range(jobs)))
        fleet.sql(_AUDIT)
        work = []
        for turn, fault in enumerate(faults, 1):
            burst = [pool.submit(result, n) for n in range(len(work), jobs * turn // len(faults))]
            work += burst
            _strike(fleet, fault, burst, rng, longest_outage)
        errors = [repr(error) for future in work if (error := future.exception())]
        found = [None if future.exception() else future.result() for future in work]
        changes = fleet.sql("SELECT id, was, became FROM audit")

    unfinished = (None, "queued", "running")
    endings = Counter(id for id, *states in changes if not set(states) <= set(unfinished))
    return Findings(
        jobs=jobs,
        kills=Counter(faults),
        made=sum(was is None for _, was, _ in changes),
        ended_once=sum(count == 1 for count in endings.values()),
        equal=sum(a == b for a, b in zip(expected, found, strict=True)),
        distinct=len(set(expected)),
        requeued=sum(states == ["running", "queued"] for _, *states in changes),
        repeated_requests=len(waits),
        errors=errors,
    )


def _strike(fleet, fault, burst, rng, longest_outage):
    """Kill with -9 just when a job has started, and later start again what was killed."""
    owners = {p.pid: worker for worker in fleet.workers for p in family(worker.command)}
    processes = {worker: worker.command.job_processes("quick") for worker in fleet.workers}

    def busy():
        rows = fleet.sql("SELECT pid FROM workers JOIN jobs USING (worker) WHERE status='running'")
        workers = [owners[pid] for (pid,) in rows if pid in owners]
        return workers or (all(future.done() for future in burst) and fleet.workers)

    worker = rng.choice(until(busy, 240))
    if fault == "job process":
        for process in processes[worker]:
            process.kill()  # its worker replaces it
        return
    victims = {
        "worker": [worker],
        "gateway": [rng.choice(fleet.gateways)],
        "Redis": [fleet.redis],
        "PostgreSQL": [fleet.postgresql],
        "everything": [fleet.postgresql, fleet.redis, *fleet.gateways, *fleet.workers],
    }[fault]
    for victim in victims:
        victim.kill()
    time.sleep(rng.uniform(0, longest_outage))
    fleet.start(*victims)
