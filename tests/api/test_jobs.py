import json
from datetime import datetime, timedelta

import pytest

from glowhdr.options import Options
from glowhdr_api.views import JobView
from tests.jobs.parts import new_job
from tests.pictures import dim, encode, sunset
from tests.service import problem, until

PHOTO = encode(dim())
LONG_INVERSION = {"method": "inversion", "prior": "tiny", "candidates": 1, "anchor": False}


def long_inversion(service):
    return service.submit(encode(sunset(64, 48)), latent_steps=2000, **LONG_INVERSION)


def listed(service, headers=None, **query):
    return service.http.get("/v1/jobs", params=query, headers=headers).json()


def test_a_finished_job_has_the_documented_shape(job):
    assert (job["progress"], job["error"], job["note"]) == (1, None, None)
    assert (job["input"]["width"], job["input"]["height"]) == (160, 120)
    assert job["input"]["clipped_share"] > 0
    assert job["options"]["prior"] == "guided"
    assert [candidate["index"] for candidate in job["candidates"]] == [0, 1]
    created, started, completed, expires = (
        datetime.fromisoformat(job[f"{event}_at"])
        for event in ("created", "started", "completed", "expires")
    )
    assert created <= started <= completed
    assert abs(expires - completed - timedelta(days=7)) < timedelta(seconds=1)
    assert job["timings"]["method"] < job["timings"]["total"]


def test_an_inversion_reports_progress_lets_quick_jobs_pass_and_can_be_canceled(service):
    slow, behind = long_inversion(service), long_inversion(service)
    with service.http.stream("GET", f"/v1/jobs/{slow['id']}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        shares = set()
        while len(shares) < 3:
            shares.add(next(events)["progress"])

        quick = service.finish(service.submit(PHOTO))
        assert quick["status"] == "succeeded"
        ids = f"{slow['id']},{quick['id']}"
        states = [job["status"] for job in listed(service, {"Prefer": "wait=60"}, ids=ids)["jobs"]]
        assert states == ["succeeded", "running"]
        waited = service.http.get(f"/v1/jobs/{behind['id']}", headers={"Prefer": "wait=1"})
        assert waited.json()["status"] == "queued"
        assert waited.elapsed >= timedelta(seconds=1)
        early = service.http.get(f"/v1/jobs/{slow['id']}/candidates/0.exr")
        assert problem(early) == (409, "not-finished")

        assert service.http.post(f"/v1/jobs/{slow['id']}/cancel").json()["status"] == "canceled"
        assert list(events)[-1]["status"] == "canceled"
    until(lambda: service.get(behind)["status"] == "running", seconds=20)

    assert service.http.delete(f"/v1/jobs/{behind['id']}").status_code == 204
    short = service.submit(encode(sunset(64, 48)), latent_steps=1, tuning_steps=1, **LONG_INVERSION)
    assert service.finish(short, seconds=30)["status"] == "succeeded"


def test_a_job_with_another_releases_options_still_shows():
    view = JobView.of(new_job(options={"method": "glowgan", "seed": 3, "novelty": 1}))
    assert json.loads(view.model_dump_json())["options"] == Options(seed=3).model_dump()


def test_a_classic_operator_gives_one_candidate_and_needs_no_weights(service):
    job = service.finish(service.submit(PHOTO, method="akyuz"))
    assert (len(job["candidates"]), job["weights"], job["note"]) == (1, None, None)
    assert service.http.get(job["candidates"][0]["urls"]["exr"]).status_code == 200


def test_canceling_a_finished_job_changes_nothing(service, job):
    assert service.http.post(f"/v1/jobs/{job['id']}/cancel").json() == job


def test_deleting_a_job_removes_its_files(service):
    job = service.finish(service.submit(PHOTO))
    service.http.get(job["candidates"][0]["urls"]["exr"]).raise_for_status()
    assert len(list(service.data_dir.glob(f"*/{job['id']}"))) == 2
    assert service.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert not list(service.data_dir.glob(f"*/{job['id']}"))
    assert problem(service.http.get(f"/v1/jobs/{job['id']}")) == (404, "not-found")


def test_the_list_pages_by_cursor_and_filters(service):
    ids = [service.finish(service.submit(PHOTO))["id"] for _ in range(5)]
    wanted, seen, cursor = ",".join([*ids, "0" * 32, "\0"]), [], ""
    while cursor is not None:
        page = listed(service, ids=wanted, limit=2, cursor=cursor)
        seen += [job["id"] for job in page["jobs"]]
        cursor = page["next_cursor"]
    assert seen == ids[::-1]
    assert len(listed(service, ids=ids, status="failed,succeeded")["jobs"]) == 5
    assert listed(service, ids=ids, status="queued")["jobs"] == []
    assert listed(service, ids="")["jobs"] == []


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/v1/jobs/%00", (404, "not-found")),
        ("GET", "/v1/nothing", (404, "not-found")),
        ("PUT", "/v1/jobs", (405, "method-not-allowed")),
        ("GET", "/v1/jobs?status=done", (422, "invalid-option")),
        ("GET", "/v1/jobs?limit=0", (422, "invalid-option")),
        ("GET", "/v1/jobs?cursor=x", (422, "invalid-option")),
        ("GET", "/v1/jobs/{id}/candidates/2.exr", (404, "not-found")),
        ("GET", "/v1/jobs/{id}/candidates/-1.exr", (404, "not-found")),
        ("GET", "/v1/jobs/{id}/candidates/0.bmp", (404, "not-found")),
        ("GET", "/v1/jobs/{id}/candidates/0.exr?strength=nan", (422, "invalid-option")),
        ("GET", "/v1/jobs/{id}/candidates/0/preview?width=0", (422, "invalid-option")),
        ("GET", "/v1/jobs/{id}/mask", (404, "no-mask")),
        ("PUT", "/v1/jobs/{id}/mask", (422, "empty-file")),
        ("GET", "/v1/archive?ids={id}@3", (422, "invalid-option")),
        ("GET", "/v1/archive?ids={id}.7", (404, "not-found")),
    ],
)
def test_every_error_is_a_problem(service, job, method, path, expected):
    assert problem(service.http.request(method, path.format(id=job["id"]))) == expected
