import asyncio
import os
import time
from concurrent.futures.process import BrokenProcessPool

import pytest

from glowhdr_api.pool import ProcessPool
from glowhdr_api.problems import ProblemError


@pytest.fixture(scope="module")
def pool():
    pool = ProcessPool(2, (), queue=3, time_limit=2)
    yield pool
    pool.close()


def test_views_of_one_photo_share_a_process_and_exports_spread_out(pool):
    async def pids(topic, brief):
        calls = (pool.run(os.getpid, topic=topic, brief=brief) for _ in range(4))
        return set(await asyncio.gather(*calls))

    assert len(asyncio.run(pids("a", brief=True))) == 1
    assert len(asyncio.run(pids("b", brief=False))) == 2


def test_callers_past_the_queue_are_refused_and_those_who_leave_make_room(pool):
    async def crowd():
        calls = [asyncio.ensure_future(pool.run(time.sleep, 0.05)) for _ in range(5)]
        await asyncio.sleep(0)
        with pytest.raises(ProblemError, match="busy"):
            await pool.run(os.getpid)
        for call in calls:
            call.cancel()
        await asyncio.sleep(0)
        return await asyncio.gather(*(pool.run(os.getpid, brief=False) for _ in range(3)))

    assert len(asyncio.run(crowd())) == 3


def test_a_call_that_crashes_or_hangs_fails_alone(pool):
    async def calls():
        doomed = (pool.run(os._exit, 1), pool.run(time.sleep, 600), pool.run(abs, -1))
        return await asyncio.gather(*doomed, return_exceptions=True)

    crashed, hung, sound = asyncio.run(calls())
    assert (type(crashed), type(hung), sound) == (BrokenProcessPool, BrokenProcessPool, 1)
