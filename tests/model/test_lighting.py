import numpy as np
import pytest

from glowhdr.lighting import MATERIALS, coverage, lit_sphere

SIZE = 96
INSIDE = coverage(SIZE) == 1
MIDDLE = np.s_[SIZE // 2 - 1 : SIZE // 2 + 1, SIZE // 2 - 1 : SIZE // 2 + 1]


def sun_at(row, column):
    """One pixel that gives an irradiance of pi to what faces it."""
    panorama = np.zeros((256, 512, 3), np.float32)
    panorama[row, column] = np.pi / ((np.pi / 256) ** 2 * np.sin((row + 0.5) * np.pi / 256))
    return panorama


@pytest.mark.parametrize("rows", [8, 64, 100, 256])
@pytest.mark.parametrize("material", ["diffuse", "mirror"])
def test_a_uniform_panorama_lights_a_sphere_uniformly_at_its_own_level(material, rows):
    colour = np.float32([3, 0.5, 0.1])
    sphere = lit_sphere(np.tile(colour, (rows, 2 * rows, 1)), material, SIZE)
    assert np.allclose(sphere[INSIDE], colour, rtol=2e-3)


@pytest.mark.parametrize(("material", "roughness"), [("glossy", 0.1), ("satin", 0.25)])
def test_a_glossy_sphere_s_middle_reflects_the_integral_of_ward_s_lobe(material, roughness):
    sphere = lit_sphere(np.ones((64, 128, 3)), material, SIZE)
    polar = np.linspace(0, 1.57, 2000)
    lobe = np.exp(-((np.tan(polar / 2) / roughness) ** 2)) / (4 * np.pi * roughness**2)
    albedo = np.trapezoid(lobe * np.sqrt(np.cos(polar)) * 2 * np.pi * np.sin(polar), polar)
    assert sphere[MIDDLE].mean() == pytest.approx(albedo, rel=5e-3)


def test_a_small_sun_keeps_its_energy_and_follows_lambert_s_law():
    sphere = lit_sphere(sun_at(128, 0), "diffuse", SIZE)[..., 0]
    # The sun is behind the camera, so the cosine is the normal's z.
    x = (np.arange(SIZE) + 0.5) * 2 / SIZE - 1
    assert sphere[SIZE // 2, 8:-8] == pytest.approx(np.sqrt(1 - x * x)[8:-8], abs=0.03)


def test_a_glossy_highlight_has_the_height_of_ward_s_formula():
    peak = lit_sphere(sun_at(128, 0), "glossy", SIZE).max()
    assert peak == pytest.approx(np.pi / (4 * np.pi * 0.1**2), rel=0.03)


@pytest.mark.parametrize("material", MATERIALS)
def test_a_light_up_and_to_the_right_shows_there(material):
    sphere = lit_sphere(sun_at(64, 400), material, SIZE)[..., 0] * INSIDE
    row, column = np.unravel_index(sphere.argmax(), sphere.shape)
    assert row < SIZE / 2 - 10
    assert column > SIZE / 2 + 10
