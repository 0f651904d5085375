import io
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from glowhdr.export import FORMATS
from tests.pictures import dim, encode, sunset
from tests.service import problem, read_exr


def url(job, kind="exr", index=0):
    return job["candidates"][index]["urls"][kind]


def picture(response):
    return np.asarray(Image.open(io.BytesIO(response.content)))


@pytest.mark.parametrize(
    ("name", "decode"),
    [
        ("exr", read_exr),
        ("jpg", imagecodecs.ultrahdr_decode),
        ("avif", imagecodecs.avif_decode),
        ("tif", imagecodecs.tiff_decode),
        ("hdr", imagecodecs.rgbe_decode),
    ],
)
def test_each_format_downloads_and_renders_to_the_same_bytes_again(service, job, name, decode):
    response = service.http.get(url(job, name, 1))
    assert response.headers["content-type"] == FORMATS[name].media_type
    assert response.headers["content-disposition"] == f'attachment; filename="dusk.1.{name}"'
    assert decode(response.content).shape[:2] == (120, 160)
    # As another gateway would: equal ETags must mean equal bytes.
    shutil.rmtree(service.data_dir / "renders" / job["id"])
    again = service.http.get(url(job, name, 1))
    assert (again.headers["etag"], again.content) == (response.headers["etag"], response.content)


def test_a_download_can_be_revalidated_and_resumed(service, job):
    whole = service.http.get(url(job))
    etag = whole.headers["etag"]

    def get(**headers):
        return service.http.get(
            url(job), headers={k.replace("_", "-"): v for k, v in headers.items()}
        )

    assert get(if_none_match=etag).status_code == 304
    rest = get(range="bytes=100-", if_range=etag)
    assert (rest.status_code, rest.content) == (206, whole.content[100:])
    assert get(range="bytes=100-", if_range='"other"').content == whole.content
    assert problem(get(range="bytes=99999999-")) == (416, "bad-range")
    assert problem(get(range="bytes=x")) == (400, "bad-request")
    assert service.http.head(url(job)).headers["content-length"] == str(len(whole.content))


def test_export_options_change_the_file_and_its_etag(service, job):
    full, half, none, lossy = responses = [
        service.http.get(url(job), params=query)
        for query in ({}, {"strength": 0.5}, {"strength": 0}, {"lossy": True})
    ]
    assert len({response.headers["etag"] for response in responses}) == 4
    peaks = [read_exr(response.content).max() for response in (full, half, none)]
    assert peaks[0] > peaks[1] > peaks[2] == 1
    assert len(lossy.content) < len(full.content)


def test_a_preview_follows_exposure_and_width_and_never_enlarges(service, job):
    def preview(**query):
        return service.http.get(url(job, "preview"), params=query)

    assert picture(preview(width=80)).shape == (60, 80, 3)
    assert picture(preview(width=10**30)).shape == (120, 160, 3)
    assert picture(preview(ev=-3)).mean() < picture(preview(ev=0)).mean()
    assert picture(preview(ev=-3, strength=0)).max() < picture(preview(ev=-3)).max()
    assert "content-disposition" not in preview().headers
    assert "dusk.preview.jpg" in preview(download=True).headers["content-disposition"]


def test_a_mask_keeps_its_area_in_downloads_and_previews_until_it_is_deleted(service, job):
    left = np.zeros((12, 16), np.uint8)
    left[:, :8] = 255
    before, preview = service.http.get(url(job)), service.http.get(url(job, "preview"))
    address = f"/v1/jobs/{job['id']}/mask"
    try:
        assert (
            service.http.put(address, content=encode(left, "png")).json()["mask"]["url"] == address
        )
        assert np.array_equal(picture(service.http.get(address)), left)
        masked = service.http.get(url(job), headers={"If-None-Match": before.headers["etag"]})
        assert service.http.get(url(job, "preview")).content != preview.content
    finally:
        assert service.http.delete(address).json()["mask"] is None
    kept, rebuilt = read_exr(masked.content), read_exr(before.content)
    assert kept[:, :70].max() <= 1 < rebuilt[:, :70].max()
    assert np.array_equal(kept[:, 90:], rebuilt[:, 90:])
    assert service.http.get(url(job)).headers["etag"] == before.headers["etag"]


def test_many_callers_at_once_each_get_their_own_whole_file(service, job):
    strengths = [0.1, 0.2, 0.3, 0.4] * 6

    def download(strength):
        return service.http.get(url(job), params={"strength": strength}).content

    with ThreadPoolExecutor(len(strengths)) as pool:
        peaks = [read_exr(file).max() for file in pool.map(download, strengths)]
    assert peaks == sorted(set(peaks)) * 6


def test_a_file_name_stays_text_in_the_header(service):
    job = service.finish(service.submit(encode(dim()), "../up/é; x=\u202e1.jpg"))
    assert job["input"]["name"] == "é; x=1.jpg"
    assert service.http.get(url(job)).headers["content-disposition"] == (
        "attachment; filename=\"__ x_1.exr\"; filename*=UTF-8''%C3%A9%3B%20x%3D1.exr"
    )


def test_a_zip_holds_the_same_files_under_names_that_differ(service, job):
    namesake = service.finish(service.submit(encode(dim(), "png"), "Dusk.png"))
    ids = f"{job['id']},{job['id']}.1@0.5,{namesake['id']}"
    response = service.http.get("/v1/archive", params={"ids": ids, "format": "hdr"})
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "dusk.hdr": service.http.get(url(job, "hdr")).content,
        "dusk.1.hdr": service.http.get(url(job, "hdr", 1), params={"strength": 0.5}).content,
        "Dusk (2).hdr": service.http.get(url(namesake, "hdr")).content,
    }


def test_a_job_whose_files_are_lost_spoils_only_its_own_download(service, job):
    lost = service.finish(service.submit(encode(dim()), "lost.jpg"))
    shutil.rmtree(service.data_dir / "files" / lost["id"])
    assert problem(service.http.get(url(lost))) == (500, "render-failed")
    query = {"ids": [lost["id"], job["id"]], "format": "preview"}
    archive = zipfile.ZipFile(io.BytesIO(service.http.get("/v1/archive", params=query).content))
    assert archive.namelist() == ["lost.preview.jpg.error.txt", "dusk.preview.jpg"]


def test_a_photo_that_was_read_ahead_renders_the_same_and_a_broken_one_fails_its_job(service):
    photo, waiting = encode(sunset(96, 64), "png"), {"Prefer": "wait=60"}
    broken = photo[:100] + bytes(200) + photo[300:]
    assert service.submit(broken, headers=waiting)["error"]["type"].endswith(":damaged-file")
    ahead = service.submit(photo, headers=waiting, candidates=1)
    file = service.http.get(url(ahead)).content
    assert (
        file == service.http.get(url(service.finish(service.submit(photo, candidates=1)))).content
    )
