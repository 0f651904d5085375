import subprocess
import sys
from typing import get_args

import cv2
import numpy as np
import pytest

import glowhdr
from glowhdr.classic.banterle import inverse_reinhard, median_cut
from glowhdr.classic.meylan import diffuse_white
from glowhdr.errors import OptionError
from glowhdr.gainmap import GainMap
from glowhdr.options import ClassicName
from glowhdr.primaries import LUMA
from glowhdr.transfer import srgb_encode
from tests.model.test_export import READERS
from tests.pictures import encode, sunset

each_operator = pytest.mark.parametrize("method", get_args(ClassicName))


def expanded(luminance, method, peak_stops=4):
    """Of a grey photo with this linear light, read at 16 bits."""
    photo = srgb_encode(np.clip(luminance, 0, 1)).clip(0, 1)
    return glowhdr.reconstruct(photo, method=method, peak_stops=peak_stops)[0].radiance()[..., 1]


def bell(peak, sigmas, shape=(160, 240)):
    y, x = np.indices(shape) - np.array(shape)[:, None, None] // 2
    return peak * np.exp(-((y / sigmas[0]) ** 2 + (x / sigmas[1]) ** 2) / 2)


def test_akyuz_stretches_the_extremes_to_zero_and_the_peak():
    found = expanded([[0.1, 0.2, 0.3, 0.5]], "akyuz")
    assert found[0] == pytest.approx([0, 4, 8, 16], abs=0.02)


def test_akyuz_scales_a_constant_picture():
    assert expanded(np.full((4, 4), 0.25), "akyuz") == pytest.approx(4, rel=1e-3)


def test_landis_boosts_by_the_square_above_half():
    found = expanded([[0.1, 0.5, 0.75, 0.9, 1]], "landis")
    assert found[0] == pytest.approx([0.1, 0.5, 0.75 * 4.75, 0.9 * 10.6, 16], rel=3e-3)


def test_meylan_keeps_diffuse_light_and_stretches_highlights():
    scene = np.full((1000, 200), 0.4)
    scene[100:110, 50:60], scene[300:310, 50:60], scene[500:510, 50:60] = 0.6, 0.8, 1
    found = expanded(scene, "meylan")
    # Diffuse white is 0.6, so 0.8 is half way from there to the peak.
    assert found[[50, 105, 305, 505], 55] == pytest.approx([0.4, 0.6, 8.3, 16], rel=0.01)
    # At the edge, 3 of a 5 x 5 window's rows are highlight, and 4 are in the grown mask.
    assert found[500, 55] == pytest.approx(0.2 * 16 + 0.8 * (0.6 * 16 + 0.4 * 0.4), rel=3e-3)


def test_meylan_drops_lone_pixels_and_admits_enclosed_ones():
    scene = np.full((500, 100), 0.1, np.float32)
    scene[50:55, 50:55], scene[200, 20] = 1, 0.5
    assert diffuse_white(scene) == 1
    # Between the two thresholds, which are about 0.32 and 0.15.
    scene[52, 52] = 0.25
    assert diffuse_white(scene) == 0.25


def test_meylan_leaves_a_blown_sky_as_it_is():
    candidate = glowhdr.reconstruct(sunset(), method="meylan")[0]
    assert candidate.radiance() == pytest.approx(candidate.radiance(strength=0), rel=1e-5)


def test_rempel_s_gain_is_the_blurred_mask_and_stops_at_edges():
    scene = np.full((64, 384), 0.93)
    scene[:, 128:256], scene[:, 256:] = 1, 0.2
    gain = (expanded(scene, "rempel", peak_stops=2) / scene)[32]
    blurred = cv2.GaussianBlur((scene == 1).astype(float), (0, 0), 150 / 1920 * 384)[32]
    assert gain[60:250] == pytest.approx(1 + 3 * blurred[60:250], rel=0.03)
    assert gain[262:] == pytest.approx(1, abs=1e-3)


def test_banterle_s_curve_meets_its_check_values():
    found = inverse_reinhard(np.array([0.1, 0.5, 0.9, 0.99, 1]), peak=16)
    assert found == pytest.approx([0.0555, 0.4990, 4.1617, 13.5643, 16], abs=1e-4)


def test_median_cut_shares_the_energy_out_evenly():
    scene = 0.2 + bell(0.8, (60, 90), (400, 600)).astype(np.float32)
    _, _, energies = median_cut(scene)
    assert len(energies) == 1024
    assert energies.sum() == pytest.approx(scene.sum(), rel=1e-4)
    assert energies.std() < 0.15 * energies.mean()


def test_banterle_expands_only_where_light_is_dense():
    scene = np.full((400, 600), 0.02)
    scene[100:220, 100:220], scene[350, 550] = 0.9, 0.9
    found = expanded(scene, "banterle")
    assert found[100:220, 100:220].max() == pytest.approx(4.1617, rel=0.01)
    assert found[350, 549:551] == pytest.approx([0.02, 0.9], rel=3e-3)


def test_wang_finds_a_gaussian_light_from_its_surroundings():
    scene = bell(5, (22, 40))
    assert expanded(scene, "wang")[scene > 1.1] == pytest.approx(scene[scene > 1.1], rel=0.15)
    assert expanded(scene, "wang", peak_stops=1).max() == pytest.approx(2, rel=1e-3)


def test_wang_gives_a_flat_light_a_lobe_that_reaches_the_peak():
    y, x = np.indices((101, 101)) - 50
    found = expanded(np.where(np.hypot(x, y) <= 40, 1, 0.05), "wang")
    # Half way out, a quadric has lost a quarter of its stops.
    assert found[50, [50, 70, 100]] == pytest.approx([16, 8, 0.05], rel=0.02)


def test_wang_carries_texture_into_the_clipped_area():
    light = 0.5 + bell(3, (16, 24))
    stripes = 1 + 0.1 * np.sin(np.arange(240) * 2 * np.pi / 6)
    plain, striped = (np.log(expanded(s, "wang"))[74:86, 108:132] for s in (light, light * stripes))
    # 24 columns hold four stripes.
    ripple = [np.abs(np.fft.rfft(patch, axis=1))[:, 4].mean() / 12 for patch in (plain, striped)]
    assert ripple[0] < 0.01
    assert 0.04 < ripple[1] < 0.12


@each_operator
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 2), (40, 60)])
def test_black_stays_black_and_white_stays_within_the_peak(method, shape):
    assert not expanded(np.zeros(shape), method).any()
    white = expanded(np.ones(shape), method)
    assert 0.999 < white.min() <= white.max() < 16.02


@each_operator
@pytest.mark.filterwarnings("error")
def test_a_blown_sky_keeps_its_hue_and_reaches_the_stated_peak(method):
    (candidate,) = glowhdr.reconstruct(sunset(), method=method, candidates=4, peak_stops=3)
    before, after = candidate.radiance(strength=0), candidate.radiance()
    assert after == pytest.approx(before * (after @ LUMA / (before @ LUMA))[..., None], rel=1e-3)
    assert np.log2((after @ LUMA).max()) == pytest.approx(candidate.peak_stops, abs=0.02)
    # Meylan finds no highlight here, and Wang's lobe is as high as its fit says.
    least = {"meylan": 0, "wang": 0.2}.get(method, 2.95)
    assert least <= candidate.peak_stops <= 3
    stored = GainMap.from_bytes(candidate.gain_map.to_bytes())
    assert stored.provenance == candidate.gain_map.provenance
    assert np.array_equal(glowhdr.Candidate(candidate.photo, stored).radiance(), after)


@each_operator
def test_strength_mask_and_region_work_as_for_any_method(method):
    candidate = glowhdr.reconstruct(sunset(600, 200), method=method)[0]
    before, after = candidate.radiance(strength=0), candidate.radiance()
    assert np.allclose(candidate.radiance(strength=0.5), np.sqrt(before * after), rtol=1e-3)
    kept = candidate.radiance(keep=np.repeat(np.uint8([[255, 0]]), 300, axis=1))
    assert np.allclose(kept, np.hstack([before[:, :300], after[:, 300:]]), rtol=1e-4)
    part = candidate.radiance(region=(300, 20, 250, 100))
    assert np.allclose(part, after[20:120, 300:550], rtol=5e-3)
    assert candidate.radiance(width=150).mean() == pytest.approx(after.mean(), rel=0.03)
    assert candidate.preview().startswith(b"\xff\xd8")


@pytest.mark.parametrize("suffix", READERS)
def test_every_export_holds_both_what_is_lit_and_what_is_darkened(suffix, tmp_path):
    scene = np.tile(0.25 + bell(1.5, (12, 12))[..., None], 3) * (bell(1, (30, 30)) > 0.5)[..., None]
    photo = encode(np.rint(255 * srgb_encode(scene.clip(0.004, 1))).astype(np.uint8))
    candidate = glowhdr.reconstruct(photo, method="banterle")[0]
    candidate.save(path := tmp_path / f"result.{suffix}")
    read, light = READERS[suffix](path)[..., 1], candidate.radiance()[..., 1]
    gain = light / candidate.radiance(strength=0)[..., 1].clip(1e-6)
    for area in (gain > 3, (gain < 0.93) & (light > 0.1)):
        assert area.any()
        assert np.median(read[area] / light[area]) == pytest.approx(1, abs=0.03)


def test_a_photo_larger_than_the_sketch_is_expanded_pixel_by_pixel():
    photo = np.full((1500, 2001, 3), 100, np.uint8)
    photo[1499, 2000], photo[0, 0] = 255, 0
    light = glowhdr.reconstruct(photo, method="akyuz")[0].radiance(region=(1999, 1499, 2, 1))
    assert light[0, :, 1] == pytest.approx([4 * 0.12744, 4], rel=2e-3)


@pytest.mark.parametrize("peak_stops", [-1, 13, float("nan")])
def test_a_peak_out_of_range_is_refused(peak_stops):
    with pytest.raises(OptionError, match="peak_stops"):
        glowhdr.reconstruct(sunset(), method="landis", peak_stops=peak_stops)


def test_convert_expands_an_unclipped_photo_and_needs_no_torch(tmp_path):
    (tmp_path / "a.png").write_bytes(encode(sunset() // 2, "png"))
    arguments = "convert a.png --out out --method akyuz --peak-stops 3 --candidates 3".split()  # noqa: SIM905
    script = "import sys; sys.modules['torch'] = None; from glowhdr_cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 converted" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.exr"]
    assert READERS["exr"](tmp_path / "out/a.exr").max() == pytest.approx(8, rel=0.01)
