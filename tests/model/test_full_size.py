"""Faults that show at 100%, on scenes several times the network's size."""

import cv2
import numpy as np
import pytest

import glowhdr
from glowhdr.photo.read import read_photo
from tests.model.samples import lit
from tests.pictures import encode, shoot, sunset

HEIGHT, WIDTH = 1200, 1800
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


def rebuilt(scene, quality=75):
    soft = cv2.GaussianBlur(np.float32(scene), (0, 0), 0.7)
    return glowhdr.reconstruct(encode(shoot(soft), quality=quality), candidates=1)[0].radiance()


def distance_from(area):
    return cv2.distanceTransform((~area).view(np.uint8), cv2.DIST_L2, 3)


@pytest.fixture(scope="module")
def twigs():
    """Thin coloured things and a skyline against a white sky."""
    dark = (800 + 60 * np.sin(X / 90) < Y) | ((X + Y / 7) % 131 < 3)
    return dark, encode(shoot(np.where(dark[..., None], (0.02, 0.06, 0.2), 1)), quality=75)


def test_ringing_leaves_no_speckle_and_no_colour(twigs):
    dark, data = twigs
    sky = np.log2(lit(data, 4).radiance()[distance_from(dark) > 3])
    assert (sky.mean(1) < 3).mean() < 0.001
    assert (np.ptp(sky, axis=1) > 0.7).mean() < 0.001


def test_a_skyline_has_no_halo():
    land = 800 + 60 * np.sin(X / 90) < Y
    stops = np.log2(rebuilt(np.where(land[..., None], (0.05, 0.08, 0.03), 5))[..., 1] + 1e-6)
    away = distance_from(land)
    near, further = (stops[(away > a) & (away < b)].mean() for a, b in ((3, 6), (20, 30)))
    assert further > 0.3
    assert abs(near - further) < 0.15


def test_a_sun_s_glow_has_no_step_and_no_pink_rim():
    glow = 0.25 + 6 / (1 + ((X - 900) ** 2 + (Y - 500) ** 2) / 150**2)
    light = rebuilt(glow[..., None] * (1, 0.6, 0.25))
    red, green, blue = np.cbrt(light[480:520, 900:1500].mean(0)).T
    assert light.max() > 2
    # In stops a pixel, outside the disc. JPEG's own blocks come to about 0.04.
    assert np.abs(np.diff(3 * np.log2(green[30:]))).max() < 0.06
    # 0 is pink, and 1 a greenish yellow; the scene has 0.58.
    hue = (green - blue) / (red - blue)
    assert 0.4 < hue.min() <= hue.max() < 0.8


@pytest.mark.parametrize("radius", [1.5, 3, 6])
def test_small_lights_get_their_brightness(radius):
    lamps = np.hypot(X % 200 - 100, Y % 200 - 100) <= radius
    light = rebuilt(np.where(lamps[..., None], 8, np.full(3, 0.02)), quality=90)
    assert light[100::200, 100::200].min() > 1.5
    assert np.median(light[100::200, 100::200]) > 2.5


@pytest.mark.parametrize("radius", [4, 150])
def test_a_flame_stays_orange(radius):
    flame = np.exp(-((X - 900) ** 2 + (Y - 600) ** 2) / radius**2)
    red, green, blue = rebuilt(0.01 + flame[..., None] * (4, 1.3, 0.15), quality=95)[600, 900]
    assert red > 1.15
    assert 1.15 < red / green < 5
    assert blue < 0.4 * green


@pytest.mark.parametrize("white", [235, 245, 250, (255, 248, 240)])
def test_a_white_under_full_scale_is_found(white):
    picture = sunset(640, 480)
    data = encode(np.rint(picture / 255 * white).astype(np.uint8), quality=85)
    light = glowhdr.reconstruct(data, candidates=1)[0].radiance()
    assert np.median(light[picture.min(2) == 255]) > 1.3


@pytest.mark.parametrize(("fall", "grain", "share"), [(25, 1, 0.5), (0, 2, 0.5), (0, 0, 1)])
def test_a_bright_wall_is_not_taken_for_white(fall, grain, share):
    noise = np.random.default_rng(0).normal(0, grain, (HEIGHT, WIDTH))
    wall = np.where(share * HEIGHT > Y, 238 - fall * X / WIDTH + noise, 90)
    assert read_photo(wall.round().astype(np.uint8)).clipped_share == 0
