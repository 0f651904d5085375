"""Bad files, through a real gateway and worker. GLOWHDR_TEST_EFFORT=10 makes ten times as many."""

import os
import random
import re
import resource
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.deployment import hostile
from tests.deployment.fleet import cpu_seconds, family
from tests.service import alive

EFFORT = int(os.environ.get("GLOWHDR_TEST_EFFORT", "1"))
VALID, BOMBS, HIDDEN_BOMBS = hostile.valid_photos(), hostile.bombs(), hostile.hidden_bombs()
FAULTS_OF_THE_FILE = {"empty-file", "unsupported-file", "already-hdr", "damaged-file", "too-large"}
HEADROOM = 300_000_000

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps another process's memory")


def outcome(service, photo, format="exr"):
    """The code of the problem that it met, or "succeeded" if it came to a download."""
    answer = service.post(photo, candidates=1)
    problem = answer.json()
    if answer.status_code == 202:
        job = service.finish(answer.json(), seconds=60)
        if not (problem := job["error"]):
            answer = service.http.get(job["candidates"][0]["urls"][format])
            if answer.status_code == 200:
                return "succeeded"
            problem = answer.json()
    return problem["type"].rpartition(":")[2]


@pytest.mark.parametrize("kind", VALID)
def test_a_mutated_photo_succeeds_or_is_blamed_and_no_process_dies(service, tmp_path, kind):
    assert outcome(service, VALID[kind]) == "succeeded"
    processes, seen, wrong = family(service), Counter(), {}
    for n in range(10 * EFFORT):
        rng = random.Random(f"{kind} {n}")
        photo = hostile.mutate(VALID[kind], rng)
        found = outcome(service, photo, rng.choice(("exr", "jpg", "avif", "tif", "hdr", "preview")))
        seen[found] += 1
        if len(alive(processes)) < len(processes):
            found, processes = "a process died", family(service)
        if found not in {"succeeded", *FAULTS_OF_THE_FILE}:
            (tmp_path / str(n)).write_bytes(photo)
            wrong[str(tmp_path / str(n))] = found
    print(kind, dict(seen))
    assert not wrong


@contextmanager
def cheaply(service, seconds):
    """Caps each process's memory a little above what it has. Time is the processor's."""
    processes = family(service)

    def kilobytes(process, field):
        return int(
            re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        )

    before = {}
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # resets the peak
        before[process] = kilobytes(process, "VmRSS"), process.rlimit(resource.RLIMIT_DATA)
        cap = 1024 * kilobytes(process, "VmData") + HEADROOM
        process.rlimit(resource.RLIMIT_DATA, (cap, before[process][1][1]))
    started = cpu_seconds(processes)
    try:
        yield
    finally:
        for process in alive(processes):
            process.rlimit(resource.RLIMIT_DATA, before[process][1])
    spent = cpu_seconds(processes) - started
    assert alive(processes) == processes
    growth = max(1024 * (kilobytes(p, "VmHWM") - before[p][0]) for p in processes)
    print(f"{spent:.2f} core-seconds, {growth / 1e6:.0f} MB")
    assert spent < seconds
    assert growth < HEADROOM / 3  # so it wasn't the cap that stopped it


@pytest.fixture(scope="module")
def warm(service):
    """Every decoder is loaded."""
    for photo in VALID.values():
        assert service.post(photo, mask=photo, candidates=1).status_code == 202
    assert outcome(service, VALID["PNG"]) == "succeeded"
    return service


@linux_only
@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_at_once_as_photo_and_as_mask(warm, kind):
    with cheaply(warm, seconds=1):
        answers = [warm.post(BOMBS[kind]), warm.post(VALID["PNG"], mask=BOMBS[kind])]
    assert [answer.status_code for answer in answers] == [413, 413], answers[0].text


@linux_only
@pytest.mark.parametrize("kind", HIDDEN_BOMBS)
def test_a_bomb_behind_a_small_header_is_never_unpacked(warm, kind):
    with cheaply(warm, seconds=1):
        found = outcome(warm, HIDDEN_BOMBS[kind])
    assert found in {"succeeded", *FAULTS_OF_THE_FILE}
