"""The long fault drill. Needs redis-server and PostgreSQL: `python -m benchmarks.drill`."""

import random
import tempfile
import time
from pathlib import Path

import click

from tests.deployment.drill import FAULTS, LEASE_SECONDS, run_drill


@click.command(context_settings={"show_default": True})
@click.option("--jobs", default=500)
@click.option("--rounds", default=8, help="How often each kind of fault strikes.")
@click.option("--seed", default=0)
def main(jobs: int, rounds: int, seed: int) -> None:
    """Run jobs on two workers and two gateways while every part is killed with -9, in turn."""
    rng, started = random.Random(seed), time.monotonic()
    faults = [fault for _ in range(rounds) for fault in rng.sample(FAULTS, len(FAULTS))]
    with tempfile.TemporaryDirectory() as folder:
        # Some outages outlast a lease.
        found = run_drill(Path(folder), jobs, faults, 1.5 * LEASE_SECONDS, seed)
    print(f"kills: {dict(found.kills)}, in {time.monotonic() - started:.0f} s")
    print(f"photos sent: {found.jobs}; jobs made: {found.made}; ended once: {found.ended_once}")
    print(f"results equal to the undisturbed run's: {found.equal} ({found.distinct} distinct)")
    print(f"jobs requeued: {found.requeued}; requests repeated: {found.repeated_requests}")
    print(*found.errors, "PASSED" if found.passed else "FAILED", sep="\n")
    raise SystemExit(not found.passed)


if __name__ == "__main__":
    main()
