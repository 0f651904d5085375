"""Suns, clouds and the spread of the free draws, with the shipped weights."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glowhdr
from glowhdr.arrays import blur
from glowhdr.methods.clouds import paint_clouds
from glowhdr.methods.expanses import find_expanses
from glowhdr.methods.survey import survey_of
from glowhdr.methods.working import working_picture
from glowhdr.photo.read import read_photo
from tests.model.test_promises import check_promises
from tests.pictures import shoot
from tests.tiny import CPU

ROWS, COLUMNS = np.mgrid[:480, :640].astype(np.float32)
BLUE = np.float32([0.2, 0.33, 0.6])


def outdoors(sky):
    """Rough green hills under a sky of linear light."""
    random = np.random.default_rng(0)
    rough = np.exp(blur(random.normal(size=ROWS.shape).astype(np.float32), 1.5) * 2.5)
    skyline = 290 + 25 * np.sin(COLUMNS / 70) + 6 * np.sin(COLUMNS / 11)
    hills = rough[..., None] * np.float32([0.07, 0.12, 0.03])
    return shoot(np.where((skyline < ROWS)[..., None], hills, sky))


def glare(x, y, reach):
    return (reach / (np.hypot(COLUMNS - x, ROWS - y) + 1))[..., None] ** 1.5


def stops(candidate):
    return np.log2(candidate.radiance()[..., 1])


def relief(values):
    return np.abs(values - blur(values, 4)).mean()


def test_a_white_sky_gets_other_clouds_in_each_free_draw_and_none_in_the_likeliest():
    photo = outdoors(4)
    result = glowhdr.reconstruct(photo)
    likeliest, *free = (stops(candidate)[20:200] for candidate in result)
    assert min(map(relief, free)) > max(0.015, 4 * relief(likeliest))
    for one, other in combinations([(sky - blur(sky, 20)).ravel() for sky in free], 2):
        assert np.corrcoef(one, other)[0, 1] < 0.5
    check_promises(photo, result[1].radiance())
    alone = glowhdr.reconstruct(photo, candidates=1)[0]
    np.testing.assert_allclose(stops(alone), stops(result[0]), atol=0.02)


def test_a_white_backdrop_stays_calm():
    photo = np.full((480, 640, 3), 255, np.uint8)
    photo[150:330, 230:410] = outdoors(0.3)[290:470, :180]
    for candidate in glowhdr.reconstruct(photo):
        assert relief(stops(candidate)[20:120]) < 0.006


def test_a_glow_in_a_clear_sky_gets_no_clouds_until_most_of_the_sky_is_white():
    def painted_share(strength):
        glow = np.exp(-(((COLUMNS - 320) / 260) ** 2) - ((ROWS - 290) / 130) ** 2)[..., None]
        survey = survey_of(read_photo(outdoors(BLUE + strength * glow)))
        return find_expanses(survey, working_picture(survey), CPU).sky.mean()

    assert painted_share(2.2) == 0
    assert painted_share(30) > 0.3


def test_a_sun_comes_back_as_a_small_bright_disc_where_it_was():
    photo = outdoors(BLUE + glare(400, 130, 28))
    for candidate in glowhdr.reconstruct(photo, candidates=3):
        gain = stops(candidate)
        disc = np.argwhere(gain > gain.max() - 2)
        assert gain.max() > 6
        assert len(disc) < 0.1 * (photo.min(2) == 255).sum()
        np.testing.assert_allclose(disc.mean(0), (130, 400), atol=2)
        check_promises(photo, candidate.radiance())


def test_a_round_white_cloud_is_no_sun():
    cloud = np.zeros(ROWS.shape, np.float32)
    for x, y, radius in ((400, 130, 40), (350, 150, 34), (455, 150, 30), (310, 160, 22)):
        cv2.circle(cloud, (x, y), radius, 0.55, -1)
    cv2.circle(cloud, (400, 122), 20, 1.1, -1)
    photo = outdoors(BLUE + blur(cloud, 3)[..., None])
    assert glowhdr.reconstruct(photo, candidates=1)[0].peak_stops < 3


@pytest.mark.parametrize("seed", range(4))
def test_with_any_seed_the_first_two_free_draws_lie_on_either_side_of_the_likeliest(seed):
    result = glowhdr.reconstruct(outdoors(4)[::2, ::2], candidates=3, seed=seed)
    likeliest, *free = (stops(candidate)[:120].mean() for candidate in result)
    assert min(free) < likeliest < max(free)
    assert max(free) > 1.4 * min(free)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 200), st.integers(1, 200), st.floats(0.55, 1.05), st.integers(0, 2**31))
def test_clouds_of_any_shape_stay_within_their_stops(rows, columns, horizon, seed):
    span, random = (rows * columns) ** 0.5, np.random.default_rng(seed)
    clouds = paint_clouds(rows, columns, span, horizon * rows, random)
    assert (clouds.shape, clouds.dtype) == ((rows, columns, 3), np.float32)
    assert -1.5 < clouds.min() <= clouds.max() < 1.5


@pytest.mark.parametrize("size", [(1, 2), (3, 5), (20, 15), (64, 48), (3000, 9), (6, 2000)])
@pytest.mark.parametrize("sky", [4, BLUE + glare(400, 130, 28)], ids=["white", "sunny"])
def test_a_sky_of_any_size_keeps_the_promises(size, sky):
    photo = cv2.resize(outdoors(sky), size, interpolation=cv2.INTER_AREA)
    check_promises(photo, glowhdr.reconstruct(photo, candidates=2)[1].radiance())
