import numpy as np
import pytest

from tests.pictures import dim, encode, sunset
from tests.service import problem, read_exr

PHOTO = encode(dim())


def traces(service):
    files = [p for name in ("files", "incoming") for p in (service.data_dir / name).rglob("*")]
    return {p for p in files if not p.name.endswith((".gain", ".part"))}, [
        job["id"] for job in service.http.get("/v1/jobs").json()["jobs"]
    ]


REFUSED = {
    "empty": (b"", {}, (422, "empty-file"), "empty"),
    "no image": (b"<svg onload='x'/>" * 9, {}, (415, "unsupported-file"), "JPEG"),
    "cut off": (encode(sunset())[:5000], {}, (422, "damaged-file"), "cut off"),
    "many pixels": (encode(np.zeros((1001, 1000), "u1"), "png"), {}, (413, "too-large"), "MP"),
    "many bytes": (PHOTO + bytes(1_000_000), {}, (413, "too-large"), "MB"),
    "far too many bytes": (bytes(5_000_000), {}, (413, "too-large"), "1 MB"),
    "wrong value": (PHOTO, {"candidates": 9}, (422, "invalid-option"), "candidates"),
    "unknown option": (PHOTO, {"candidate": 2}, (422, "invalid-option"), "candidate"),
    "option twice": (PHOTO, {"seed": [1, 2]}, (422, "invalid-option"), "seed"),
    "path as prior": (PHOTO, {"prior": "../tiny"}, (422, "invalid-option"), "prior"),
    "unknown prior": (PHOTO, {"prior": "absent"}, (422, "invalid-prior"), "absent"),
    "wrong kind": (PHOTO, {"prior": "tiny"}, (422, "invalid-prior"), "tiny"),
    "bad mask": (PHOTO, {"mask": b"no picture at all"}, (415, "unsupported-file"), "mask"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_upload_is_refused_by_name_and_leaves_nothing(service, case):
    photo, options, expected, word = REFUSED[case]
    before = traces(service)
    response = service.post(photo, **options)
    assert problem(response) == expected
    assert word in response.json()["detail"]
    assert traces(service) == before


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(service):
    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        yield from [bytes(100_000)] * 40

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = service.http.post("/v1/jobs", content=body(), headers=headers)
    assert problem(response) == (413, "too-large")


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"content": PHOTO},
        {"json": {"file": "a.jpg"}},
        {"data": {"file": "https://example.com/a.jpg"}},
        {"files": {"file": PHOTO}, "params": {"seed": 1}},
    ],
)
def test_a_request_that_is_not_the_form_is_told_so(service, request_):
    assert problem(service.http.post("/v1/jobs", **request_)) == (422, "invalid-option")


def test_a_broken_form_is_a_bad_request(service):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = service.http.post("/v1/jobs", content=b"\xff" * 99, headers=headers)
    assert problem(response) == (400, "bad-request")


def test_a_photo_with_nothing_clipped_succeeds_unchanged_and_says_so(service):
    response = service.post(encode(dim(), "png"), "misnamed.jpg", headers={"Prefer": "wait=60"})
    job = response.json()
    assert (response.status_code, job["status"]) == (202, "succeeded")
    assert response.headers["location"] == f"/v1/jobs/{job['id']}"
    assert (job["input"]["format"], job["input"]["clipped_share"]) == ("PNG", 0)
    assert "nothing to rebuild" in job["note"]
    linear = read_exr(service.http.get(job["candidates"][0]["urls"]["exr"]).content)
    np.testing.assert_allclose(linear, ((dim() / 255 + 0.055) / 1.055) ** 2.4, atol=1e-3)


def test_an_idempotency_key_gives_the_same_job_and_only_for_the_same_request(service):
    headers = {"Idempotency-Key": "one"}
    first = service.submit(PHOTO, headers=headers)
    before = traces(service)
    assert service.submit(PHOTO, headers=headers)["id"] == first["id"]
    for other in (
        service.post(PHOTO, headers=headers, seed=1),
        service.post(encode(dim(9)), headers=headers),
    ):
        assert problem(other) == (422, "idempotency-conflict")
    assert traces(service) == before


def test_a_rerun_keeps_photo_mask_and_options_and_outlives_its_source(service):
    source = service.submit(PHOTO, "first.jpg", candidates=2, mask=encode(dim(), "png"))
    again = service.http.post(f"/v1/jobs/{source['id']}/rerun", data={"seed": 5}).json()
    service.http.delete(f"/v1/jobs/{source['id']}")
    again = service.finish(again)
    assert again["options"] == source["options"] | {"seed": 5}
    assert (again["input"]["name"], again["mask"]["sha256"]) == (
        "first.jpg",
        source["mask"]["sha256"],
    )
    assert service.http.get(again["candidates"][1]["urls"]["exr"]).status_code == 200
