import subprocess
import sys

import numpy as np
import pytest
import torch

from glowhdr.errors import SetupError
from glowhdr.networks.device import pick_device
from glowhdr.networks.guided import draw_stops
from glowhdr.networks.load import load_generator
from glowhdr.networks.unguided import draw_scenes
from glowhdr.priors.catalog import SHIPPED, open_prior
from tests.tiny import CPU, tiny_generator

PICTURE = np.random.default_rng(0).uniform(0.5, 1.3, (32, 64, 3)).clip(0, 1).astype(np.float32)


def shipped(name):
    return load_generator(open_prior(SHIPPED / f"{name}.safetensors"), CPU)


def test_a_candidate_is_the_same_however_many_are_asked_for():
    many = draw_stops(shipped("guided"), PICTURE, 4, seed=3)
    assert many.shape == (4, 32, 64, 3)
    assert many.dtype == np.float32
    assert many.min() >= 0
    np.testing.assert_array_equal(draw_stops(shipped("guided"), PICTURE, 4, seed=3), many)
    np.testing.assert_allclose(draw_stops(shipped("guided"), PICTURE, 2, 3), many[:2], atol=1e-4)


def test_the_seed_changes_the_free_draws_only():
    one, other = (draw_stops(shipped("guided"), PICTURE, 2, seed) for seed in (1, 2))
    np.testing.assert_array_equal(one[0], other[0])
    assert np.abs(one[1] - other[1]).mean() > 1e-3


def test_the_programs_own_random_numbers_are_left_alone():
    before = torch.get_rng_state()
    draw_stops(tiny_generator("guided"), PICTURE, 3, seed=0)
    list(draw_scenes(tiny_generator(), 3, seed=0))
    assert torch.equal(torch.get_rng_state(), before)


def test_an_unguided_generator_draws_any_shape():
    generator = tiny_generator()
    z, noise = generator.draw([(0,), (1,)], 16, 56)
    assert generator(generator.styles(z), noise).shape == (2, 3, 16, 56)


def test_stored_weights_keep_their_meaning():
    """Priors in users' folders depend on it. In float32, which every processor computes alike."""
    guided, landscapes = tiny_generator("guided"), shipped("landscapes")
    z, noise = guided.draw([(0, 1)], *PICTURE.shape[:2])
    guidance = guided.read(torch.tensor(PICTURE).movedim(2, 0)[None])
    stops = guided(guided.styles(z), noise, guidance)
    np.testing.assert_allclose(stops[0, :, 9, 20], [0.666, 0.596, 0.633], atol=2e-3)
    z, noise = landscapes.draw([(0, 0)], 256, 256)
    scene = landscapes(landscapes.styles(z), noise)
    np.testing.assert_allclose(scene[0, :, 40, 200], [-8.702, -4.721, -0.738], atol=2e-3)


@pytest.mark.parametrize("setting", ["cuda:99", "tpu"])
def test_a_device_that_is_absent_is_named(setting):
    with pytest.raises(SetupError, match=setting):
        pick_device(setting)


def test_networks_inversion_and_training_need_no_service_or_image_format_package():
    code = (
        "import sys, glowhdr.networks.guided, glowhdr.inversion.invert, glowhdr.training.trainer\n"
        "print({'pydantic', 'pyvips', 'cv2', 'OpenEXR', 'timm', 'torchvision'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
