import io
import struct
import zlib

import numpy as np
import OpenEXR
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from glowhdr.errors import OptionError
from glowhdr_api.layers import code_table, pack
from glowhdr_api.routes.pixels import Window
from tests.pictures import encode, sunset
from tests.service import serving


def unpack(body):
    """As the API's reference describes it."""
    data = zlib.decompress(body)
    version, width, height = struct.unpack_from("<3I", data)
    assert version == 1
    low, high = np.frombuffer(data, np.uint8, offset=12).astype(int).reshape(2, -1)
    n = low | high << 8
    green, red, blue = np.cumsum((n >> 1) ^ -(n & 1)).reshape(3, height, width)
    return np.dstack([red + green, green, blue + green])


def values(codes):
    return np.sinh(codes * np.log(2) / 100) / 32


def assert_same_light(codes, radiance):
    np.testing.assert_allclose(values(codes), radiance, rtol=0.004, atol=0.00012)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("service")) as service:
        yield service


@pytest.fixture(scope="module")
def job(service):
    return service.finish(service.submit(encode(sunset()), candidates=2))


def layer(service, job, k=None, **query):
    path = job["id"] if k is None else f"{job['id']}/candidates/{k}"
    return service.http.get(f"/v1/jobs/{path}/pixels", params=query)


def codes(service, job, k=None, **query):
    return unpack(layer(service, job, k, **query).raise_for_status().content)


def exr(service, job, k, **query):
    body = service.http.get(job["candidates"][k]["urls"]["exr"], params=query).content
    return OpenEXR.File(io.BytesIO(body)).channels()["RGB"].pixels.astype(float)


def test_every_finite_half_float_survives_as_a_code():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = np.isfinite(halves)
    assert_same_light(code_table()[finite], halves[finite].astype(float))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    arrays(
        np.int16,
        st.tuples(st.integers(1, 6), st.integers(1, 6), st.just(3)),
        elements=st.integers(-4400, 4400),
    )
)
def test_packing_loses_nothing(picture):
    np.testing.assert_array_equal(unpack(pack(picture)), picture)


def test_photo_plus_change_is_the_downloaded_exr(service, job):
    photo = codes(service, job)
    for k in (0, 1):
        assert_same_light(photo + codes(service, job, k), exr(service, job, k))
    assert values(photo + codes(service, job, 0)).max() > 1.5


@pytest.mark.parametrize("response", ["profile", "camera"])
def test_the_photo_is_the_result_at_strength_zero(service, response):
    job = service.finish(service.submit(encode(sunset()), candidates=1, response=response))
    assert_same_light(codes(service, job), exr(service, job, 0, strength=0))


def test_a_region_is_that_part_of_the_whole(service, job):
    part = sum(codes(service, job, k, region="150,40,100,70") for k in (None, 0))
    whole = sum(codes(service, job, k) for k in (None, 0))
    np.testing.assert_allclose(part, whole[40:110, 150:250], atol=1)


def test_width_shrinks_and_never_enlarges(service, job):
    assert codes(service, job, 0, width=80).shape == (60, 80, 3)
    assert codes(service, job, 0, width=4000).shape == (240, 320, 3)


def test_a_change_is_zero_where_nothing_was_clipped_and_packs_small(service, job):
    assert not codes(service, job, 0)[200:].any()
    assert len(layer(service, job, 0).content) < 320 * 240  # under a byte a pixel


def test_a_known_etag_is_not_sent_again(service, job):
    first = layer(service, job, 0)
    again = service.http.get(first.url, headers={"If-None-Match": first.headers["ETag"]})
    assert again.status_code == 304
    assert layer(service, job, 1).headers["ETag"] != first.headers["ETag"]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({"region": "300,0,21,10"}, "320 x 240"),
        ({"region": "0,0,0,10"}, "region"),
        ({"region": "1,2,3"}, "region"),
        ({"width": 0}, "width"),
    ],
)
def test_a_wrong_window_is_refused_by_name(service, job, query, named):
    answer = layer(service, job, 0, **query)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]


def test_too_many_pixels_are_refused_before_rendering():
    with pytest.raises(OptionError, match="at most"):
        Window(width=8000).within(12000, 9000)


def test_an_unknown_candidate_is_not_found(service, job):
    assert layer(service, job, 2).status_code == 404
