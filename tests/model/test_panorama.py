import numpy as np
import pytest

import glowhdr
from glowhdr.methods.clues import rays
from glowhdr.photo.read import read_photo
from glowhdr.primaries import LUMA
from tests.pictures import encode, shoot

DIRECTIONS, AREAS = rays(256, 512)
UP = DIRECTIONS[..., 1:2]
SPHERE = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:GPano="g" GPano:ProjectionType="equirectangular" '
    'GPano:FullPanoHeightPixels="256" GPano:CroppedAreaImageHeightPixels="{}"/>'
)


def over_ground(sky, ground):
    patches = np.random.default_rng(0).lognormal(0, 0.4, (256, 512, 1))
    return shoot(np.where(UP > 0, sky, patches * ground))


@pytest.fixture(scope="module")
def sunny():
    """A clear sky whose sun stands on the wrap, and the angle of each pixel from that sun."""
    angle = np.degrees(np.arccos((DIRECTIONS @ [0.8, 0.6, 0]).clip(-1, 1)))
    sky = np.array([0.1, 0.2, 0.45]) + (3 / (1 + (angle / 6) ** 2))[..., None]
    photo = over_ground(sky, (0.45, 0.4, 0.2))
    return glowhdr.reconstruct(photo, panorama=True, candidates=1)[0], angle


def test_a_sun_comes_back_small_and_gives_most_of_the_light(sunny):
    candidate, angle = sunny
    energy = candidate.radiance() @ LUMA * AREAS
    assert energy[angle < 4].sum() > 0.5 * energy.sum()


def test_an_overcast_sky_gets_no_sun():
    photo = over_ground(0.7 + 0.6 * UP + np.zeros(3), (0.15, 0.15, 0.13))
    assert 1 < glowhdr.reconstruct(photo, panorama=True, candidates=1)[0].radiance().max() < 16


def test_a_sun_keeps_its_energy_in_half_floats(sunny):
    whole, half = (sunny[0].radiance(dtype=dtype).astype(float) for dtype in ("f4", "f2"))
    assert 1000 < whole.max() < 65504
    assert half.sum() == pytest.approx(whole.sum(), rel=1e-3)


def test_there_is_no_seam_at_the_wrap_or_the_pole():
    sky = 1.6 + 1.2 * DIRECTIONS[..., :1] + 0.5 * DIRECTIONS[..., 2:] + np.zeros(3)
    photo = over_ground(sky, (0.08, 0.08, 0.07))

    def seams(**options):
        light = glowhdr.reconstruct(photo, candidates=2, **options)[1].radiance()
        stops = np.log2(light[:120, :, 1])
        return np.abs(stops[:, 0] - stops[:, -1]).mean(), np.ptp(stops[0])

    assert max(seams(panorama=True)) < 0.03
    assert min(seams()) > 0.03


@pytest.mark.parametrize(("rows", "expected"), [(256, True), (100, False)])
def test_metadata_tells_a_whole_sphere_from_a_sweep(rows, expected):
    data = encode(np.zeros((8, 16, 3), np.uint8), xmp=SPHERE.format(rows).encode())
    assert read_photo(data).metadata.is_panorama is expected


@pytest.mark.parametrize("shape", [(1, 1), (2, 4), (3, 700), (90, 9)])
def test_any_shape_can_be_called_a_panorama(shape):
    photo = np.full((*shape, 3), 255, np.uint8)
    light = glowhdr.reconstruct(photo, panorama=True, candidates=1)[0].radiance()
    assert np.isfinite(light).all()
    assert light.min() >= 1
