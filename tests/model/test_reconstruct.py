import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import glowhdr
from glowhdr.errors import DamagedFileError, OptionError
from glowhdr.gainmap import GainMap
from glowhdr.transfer import camera_decode, srgb_decode
from tests.model.samples import lit
from tests.pictures import dim, encode, sunset

PICTURE = sunset()
WHITE = PICTURE.min(2) == 255
PLAIN = srgb_decode(PICTURE / 255)


@pytest.fixture(scope="module")
def result():
    return glowhdr.reconstruct(encode(PICTURE, "png"))


def test_four_different_candidates_are_brighter_than_white_where_clipped(result):
    lights = [candidate.radiance() for candidate in result]
    assert len({light.tobytes() for light in lights}) == 4
    for light in lights:
        assert (light.shape, light.dtype) == (PICTURE.shape, np.float32)
        assert np.median(light[WHITE]) > 1.3


def test_peak_stops_is_the_picture_s_own(result):
    assert result[0].peak_stops == pytest.approx(np.log2(result[0].radiance().max()), abs=0.15)


def test_the_seed_moves_only_the_free_draws(result):
    same, other = (glowhdr.reconstruct(PICTURE, candidates=2, seed=seed) for seed in (0, 1))
    np.testing.assert_allclose(same[1].radiance(), result[1].radiance(), rtol=0.01)
    np.testing.assert_array_equal(other[0].radiance(), same[0].radiance())
    assert not np.allclose(other[1].radiance(), same[1].radiance(), rtol=0.01)


def test_a_photo_with_nothing_clipped_stays_as_it_is():
    result = glowhdr.reconstruct(dim())
    assert (result.clipped_share, len(result), result[3].peak_stops) == (0, 4, 0)
    np.testing.assert_allclose(result[3].radiance(), srgb_decode(dim() / 255), rtol=1e-6)


def test_the_camera_response_replaces_the_file_s_curve():
    light = glowhdr.reconstruct(dim(), response="camera")[0].radiance()
    np.testing.assert_allclose(light, camera_decode(dim() / 255), rtol=1e-6)


@pytest.mark.parametrize("strength", [0, 0.5, 2])
def test_strength_scales_the_stops(result, strength):
    expected = PLAIN * (result[0].radiance() / PLAIN) ** strength
    np.testing.assert_allclose(result[0].radiance(strength=strength), expected, rtol=1e-4)


def test_a_mask_of_any_size_keeps_its_area(result):
    mask = np.zeros((30, 40), np.uint8)
    mask[:, :24] = 255
    light = result[0].radiance(keep=encode(mask, "png"))
    np.testing.assert_allclose(light[:, :184], PLAIN[:, :184], rtol=1e-5)
    np.testing.assert_allclose(light[:, 200:], result[0].radiance()[:, 200:], rtol=1e-5)


def test_a_region_is_a_cut_of_the_whole(result):
    cut = result[0].radiance(region=(101, 17, 150, 99))
    np.testing.assert_allclose(cut, result[0].radiance()[17:116, 101:251], rtol=1e-3)
    with pytest.raises(OptionError, match="region"):
        result[0].radiance(region=(300, 0, 21, 9))


def test_a_smaller_view_shows_the_same_light(result):
    means = result[0].radiance().reshape(60, 4, 80, 4, 3).mean((1, 3))
    assert np.abs(np.log2(result[0].radiance(width=80) / means)).mean() < 0.03


def test_progress_can_stop_the_work():
    def stop(share):
        if share > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        glowhdr.reconstruct(PICTURE, progress=stop)


def test_a_gain_map_survives_storage(result):
    stored = GainMap.from_bytes(result[2].gain_map.to_bytes())
    np.testing.assert_array_equal(stored.stops, result[2].gain_map.stops)
    assert stored.provenance == result[2].gain_map.provenance
    with pytest.raises(DamagedFileError):
        GainMap.from_bytes(result[2].gain_map.to_bytes()[:-9])


def test_a_gain_map_of_format_1_opens():
    stored = GainMap.from_bytes((Path(__file__).parent / "format-1.gainmap").read_bytes())
    assert (stored.peak_stops, stored.provenance.seed) == (2, 7)
    np.testing.assert_array_equal(stored.stops, lit(PICTURE).gain_map.stops)


def test_a_gain_map_of_format_2_opens():
    stored = GainMap.from_bytes((Path(__file__).parent / "format-2.gainmap").read_bytes())
    light = glowhdr.Candidate(lit(PICTURE).photo, stored).radiance()
    assert (stored.provenance.method, stored.peak_stops) == ("landis", 2)
    np.testing.assert_allclose(light[WHITE], 4, rtol=0.01)


def test_rendering_needs_no_torch(tmp_path):
    script = (
        "import sys; from tests.model.samples import lit; from tests.pictures import sunset\n"
        "for name in 'exr jpg avif tif hdr preview'.split():\n"
        "    lit(sunset(32, 24)).save(f'{sys.argv[1]}/a.{name}')\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", script, tmp_path], check=True, cwd=Path(__file__).parents[2]
    )
