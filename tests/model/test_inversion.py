import copy
import threading

import numpy as np
import pytest
import torch

import glowhdr
from glowhdr.errors import SetupError
from glowhdr.inversion import perceptual
from glowhdr.inversion.blend import blend_anchored, blend_unaided
from glowhdr.inversion.fit import Steps, fit
from glowhdr.inversion.invert import fit_size, invert
from glowhdr.inversion.perceptual import load_perceptual
from glowhdr.inversion.target import Target
from glowhdr.methods import run_method
from glowhdr.networks.camera import expose, inverse_response
from glowhdr.options import Options
from glowhdr.photo.read import read_photo
from glowhdr.priors.architecture import Architecture
from glowhdr.settings import LibrarySettings
from tests.pictures import sunset
from tests.tiny import CPU, random_vgg, tiny_generator, tiny_prior

PICTURE = (sunset(64, 32) / 255).astype(np.float32)


@pytest.fixture(scope="module")
def vgg(tmp_path_factory):
    return random_vgg(tmp_path_factory.mktemp("vgg") / "vgg.safetensors")


@pytest.fixture(scope="module")
def metric(vgg):
    return load_perceptual(vgg, CPU)


def ignore(_):
    pass


def run(generator, metric, *, candidates=1, seed=0, progress=ignore):
    estimate = np.ones_like(PICTURE)
    options = {"candidates": candidates, "seed": seed, "steps": Steps(2, 1), "progress": progress}
    return invert(generator, metric, PICTURE, estimate, **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_distance_is_the_lpips_packages(metric):
    import lpips

    reference = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    ours = metric.features.state_dict()
    reference.net.load_state_dict({k: ours[k.split(".", 1)[1]] for k in reference.net.state_dict()})
    a, b = torch.rand(2, 2, 3, 32, 48, generator=torch.Generator().manual_seed(0))
    expected = reference(a, b, normalize=True).flatten()
    torch.testing.assert_close(metric.distance(a, metric.describe(b)), expected, rtol=1e-3, atol=0)


@torch.no_grad()
def test_a_generators_own_clipped_sample_is_found_again_above_the_clip_level_too(metric):
    generator = tiny_generator()
    z, noise = generator.draw([(7, 7)], 32, 32)
    generator.rgb_bias -= generator(generator.styles(z), noise).quantile(0.75)
    truth = generator(generator.styles(z), noise)
    target = Target(expose(truth), None, (32, 32), metric)
    start, found = (
        (fit(generator, target, [(0, 0)], steps, ignore) - truth).abs()
        for steps in (Steps(0, 0), Steps(60, 10))
    )
    clipped = truth > 0
    assert found[~clipped].mean() < 0.5 * start[~clipped].mean()
    assert found[clipped].mean() < 0.5 * start[clipped].mean()
    assert found[clipped].mean() < truth[clipped].mean(), "no better than the photo as it is"


@torch.no_grad()
def test_a_batch_fits_each_candidate_as_it_would_alone(metric):
    picture = torch.from_numpy(PICTURE).movedim(2, 0)[None]
    target = Target(picture, torch.ones_like(picture), (24, 48), metric)
    together, alone = (
        fit(tiny_generator(), target, seeds, Steps(2, 2), ignore)
        for seeds in ([(0, 1), (0, 2)], [(0, 2)])
    )
    torch.testing.assert_close(together[1:], alone, atol=0.01, rtol=0)


def test_candidates_differ_and_repeat_and_the_weights_stay_as_they_were(metric):
    generator = tiny_generator()
    before = copy.deepcopy(generator.state_dict())
    two = run(generator, metric, candidates=2)
    reseeded = run(generator, metric, candidates=2, seed=5)
    torch.testing.assert_close(generator.state_dict(), before, rtol=0, atol=0)
    assert not any(weight.requires_grad for weight in generator.parameters())
    np.testing.assert_array_equal(run(generator, metric)[0], two[0])
    np.testing.assert_array_equal(reseeded[0], two[0])
    assert np.abs(two[0] - two[1]).max() > 0.01
    assert np.abs(two[1] - reseeded[1]).max() > 0.01


def test_progress_rises_by_step_to_one(metric):
    seen = []
    run(tiny_generator(), metric, candidates=2, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)
    assert np.diff(seen).max() < 0.06


def test_what_progress_raises_stops_the_work_at_once(metric):
    late = []

    def cancel(share):
        if share > 0.85:
            late.append(share)
            raise TimeoutError

    with pytest.raises(TimeoutError):
        run(tiny_generator(), metric, progress=cancel)
    assert len(late) == 1


def test_the_unaided_blend_is_the_papers():
    picture = torch.tensor([0.5, 0.97, 0.985, 1]).expand(1, 3, 1, 4)
    own = inverse_response(picture)
    blended = own * blend_unaided(picture, torch.full_like(picture, 2)).exp2()
    mask = torch.tensor([0, 0, 0.5, 1])
    torch.testing.assert_close(blended, mask * 4 + (1 - mask) * own, atol=1e-4, rtol=0)


def test_the_anchored_blend_adds_structure_but_neither_level_nor_colour_nor_a_rim():
    picture = torch.full((1, 3, 128, 128), 0.3)
    picture[:, :, :80] = 1
    estimate = torch.tensor([1.0, 1.2, 1.6]).view(1, 3, 1, 1).expand_as(picture)
    # Far too bright and wildly coloured, with its land reaching into the sky.
    scene = 5 + torch.randn(1, 3, 32, 32, generator=torch.Generator().manual_seed(0)) / 2
    scene[:, :, 19:] = -4
    added = blend_anchored(picture, scene, estimate) - estimate
    assert added[:, :, 10:60].std() > 0.15
    assert added[:, :, :80].mean().abs() < 0.05
    assert added.std(1).max() < 1e-5
    assert added[:, :, 79:].abs().max() < 0.05


@pytest.mark.parametrize("shape", [(256, 256), (64, 1536), (1536, 64), (288, 384)])
def test_the_fit_has_about_the_priors_area_at_any_shape(shape):
    height, width = fit_size(Architecture("unguided"), *shape)
    assert height % 64 == width % 64 == 0
    assert 0.75 <= height * width / 256**2 <= 1.25
    assert np.sign(height - width) == np.sign(shape[0] - shape[1])


@pytest.mark.parametrize(("anchor", "panorama"), [(True, False), (False, False), (True, True)])
def test_the_library_inverts_a_dropped_in_prior_at_full_size(
    vgg, tmp_path, monkeypatch, anchor, panorama
):
    monkeypatch.setenv("GLOWHDR_VGG_WEIGHTS", str(vgg))
    monkeypatch.setenv("GLOWHDR_PRIORS_DIR", str(tmp_path))
    tiny_prior(tmp_path / "mine.safetensors")
    steps = {"latent_steps": 2, "tuning_steps": 1, "anchor": anchor, "panorama": panorama}
    result = glowhdr.reconstruct(
        sunset(194, 97), method="inversion", prior="mine", candidates=2, **steps
    )
    radiance, plain = result[1].radiance(), result[1].radiance(strength=0)
    assert radiance.shape == (97, 194, 3)
    assert np.isfinite(radiance).all()
    assert result[1].gain_map.provenance.prior == "mine"
    np.testing.assert_allclose(radiance[-10:], plain[-10:], rtol=1e-3)
    assert radiance.max() > 1.3 or not anchor


def test_the_shipped_prior_inverts(vgg):
    options = Options(
        method="inversion", candidates=1, latent_steps=1, tuning_steps=1, anchor=False
    )
    (gain_map,) = run_method(read_photo(sunset()), options, LibrarySettings(vgg_weights=vgg))
    assert gain_map.provenance.prior == "landscapes"
    assert np.isfinite(gain_map.peak_stops)


@pytest.mark.parametrize("content", [None, b"not weights", "other weights"])
def test_a_wrong_vgg_file_is_blamed_on_its_setting(tmp_path, content):
    path = tmp_path / "vgg.safetensors"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        tiny_prior(path)
    with pytest.raises(SetupError, match="GLOWHDR_VGG_WEIGHTS"):
        load_perceptual(path, CPU)


def test_a_slow_download_can_be_canceled_and_a_failed_one_says_what_to_do(monkeypatch):
    give_up = threading.Event()

    def download(*_):
        give_up.wait(60)
        raise ConnectionError

    reports = []

    def cancel_at_third_report(share):
        reports.append(share)
        if len(reports) == 3:
            raise TimeoutError

    load_perceptual.cache_clear()
    monkeypatch.setattr(perceptual, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(perceptual, "hf_hub_download", download)
    job = (read_photo(sunset()), Options(method="inversion"), LibrarySettings(vgg_weights=None))
    with pytest.raises(TimeoutError):
        run_method(*job, cancel_at_third_report)
    give_up.set()
    with pytest.raises(SetupError, match=r"could not be downloaded.*GLOWHDR_VGG_WEIGHTS"):
        run_method(*job)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_batched_and_graphed_on_cuda_it_finds_what_the_cpu_does(vgg):
    options = {"candidates": 3, "seed": 0, "steps": Steps(6, 4), "progress": ignore}
    on_cpu, on_cuda = (
        invert(
            tiny_generator().to(device), load_perceptual(vgg, device), PICTURE, PICTURE, **options
        )
        for device in (CPU, torch.device("cuda"))
    )
    assert np.abs(on_cuda - on_cpu).mean() < 0.2 * np.abs(on_cpu - PICTURE).mean()
