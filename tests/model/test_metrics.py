import numpy as np
import pytest

from glowhdr.evaluation.metrics import pu21, score_light, score_picture, spheres
from glowhdr.evaluation.piqe import piqe
from glowhdr.evaluation.shots import Shot
from glowhdr.evaluation.summary import estimate
from tests.pictures import sunset
from tests.scenes import scene


def test_pu21_meets_its_check_values():
    found = pu21(np.array([0.1, 1, 100, 1000, 10_000]))
    assert found == pytest.approx([5.7171, 36.5439, 256.3839, 420.0969, 595.3939], abs=1e-4)


def test_the_truth_scores_perfectly_and_each_further_stop_scores_worse():
    shot = Shot("a", 5, scene(), whole=False)
    exact, near, far = (
        score_picture(shot.aligned(shot.truth * 2.0 ** (stops * shot.is_clipped[..., None])), shot)
        for stops in np.float32([0, 1, 2])
    )
    assert [s["stops"] for s in (exact, near, far)] == pytest.approx([0, 1, 2], abs=1e-5)
    assert (exact["vsi"], exact["cvvdp"]) == pytest.approx((1, 10), abs=1e-3)
    for metric in ("psnr", "vsi", "cvvdp"):
        assert exact[metric] > near[metric] > far[metric]


def test_psnr_takes_256_as_its_peak():
    shot = Shot("a", 5, np.full((64, 64, 3), 1000 / 203, np.float32), whole=True)
    due = 20 * np.log10(256 / (420.0969 - 256.3839))
    assert score_picture(shot.truth / 10, shot)["psnr"] == pytest.approx(due, abs=1e-3)


@pytest.mark.parametrize("whole", [False, True])
def test_a_result_s_unit_does_not_matter(whole):
    shot = Shot("a", 5, scene(), whole)
    assert np.allclose(shot.aligned(shot.truth * 1234), shot.truth, rtol=1e-5)


def test_twice_the_light_is_one_stop_off_on_every_sphere():
    panorama = scene(128, 64)
    found = score_light(spheres(2 * panorama), spheres(panorama))
    assert found == pytest.approx({"diffuse": 1, "glossy": 1, "mirror": 1}, abs=1e-4)


def test_piqe_agrees_with_pypiqe():
    """Its version 1.2 gave this score."""
    assert piqe(sunset(200, 150)[..., 1]) == pytest.approx(69.304699, abs=1e-6)
    assert piqe(np.full((64, 64), 100)) == 100


def test_the_interval_is_student_s():
    found = estimate(np.array([1.0, 2, 3, 4, 5]))
    assert (found.mean, found.margin) == pytest.approx((3, 2.776 * 0.5**0.5), abs=1e-3)
    assert estimate(np.array([1.0])).margin is None
