import io

import numpy as np
import pytest
from PIL import Image

from tests.pictures import dim, encode, sunset
from tests.service import problem, read_exr


def test_a_classic_job_has_one_candidate_and_no_prior(service):
    job = service.finish(service.submit(encode(dim(), "png"), method="akyuz", peak_stops=3))
    (candidate,) = job["candidates"]
    assert (job["options"]["prior"], job["weights"], job["note"]) == (None, None, None)
    assert candidate["peak_stops"] == 3
    light = read_exr(service.http.get(candidate["urls"]["exr"]).content)
    assert light.max() == pytest.approx(8, rel=0.01)


def test_a_panorama_s_rebuilt_light_shows_on_three_spheres(service):
    job = service.finish(service.submit(encode(sunset(256, 128)), method="landis"))

    def spheres(**query):
        answer = service.http.get(f"/v1/jobs/{job['id']}/candidates/0/spheres", params=query)
        return np.asarray(Image.open(io.BytesIO(answer.content)), float)

    before, after = spheres(size=32, strength=0), spheres(size=32)
    assert after.shape == (32, 96, 3)
    assert ((after - before).reshape(32, 3, -1).max((0, 2)) > 30).all()


def test_only_a_panorama_lights_spheres(service, job):
    answer = service.http.get(f"/v1/jobs/{job['id']}/candidates/0/spheres")
    assert problem(answer) == (422, "invalid-option")
