import hashlib
import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from glowhdr.errors import PriorError
from glowhdr.networks.load import load_generator
from glowhdr.priors.catalog import find_prior, list_priors
from glowhdr.priors.format import read_prior, write_prior
from glowhdr.settings import LibrarySettings
from tests.tiny import CPU, tiny_generator, tiny_prior


@pytest.fixture
def settings(tmp_path):
    return LibrarySettings(priors_dir=tmp_path / "priors")


@pytest.fixture
def mine(settings):
    return tiny_prior(settings.priors_dir / "mine.safetensors")


def test_the_shipped_priors_need_no_priors_folder(settings):
    listed = [(prior.name, prior.kind) for prior in list_priors(settings)]
    assert listed == [("guided", "guided"), ("landscapes", "unguided")]


def test_a_dropped_in_prior_is_listed_and_loads_as_it_was_saved(settings, mine):
    prior = find_prior("mine", "unguided", settings)
    assert prior in list_priors(settings)
    assert prior.sha256 == hashlib.sha256(mine.read_bytes()).hexdigest()
    loaded, original = load_generator(prior, CPU), tiny_generator()
    assert loaded.architecture == original.architecture
    torch.testing.assert_close(loaded.state_dict(), original.state_dict(), rtol=1e-3, atol=1e-4)


def test_a_prior_is_loaded_once_until_its_file_is_replaced(settings, mine):
    prior = find_prior("mine", "unguided", settings)
    first, digest = load_generator(prior, CPU), prior.sha256
    assert load_generator(prior, CPU) is first
    tiny_prior(mine, seed=1)
    assert not torch.equal(load_generator(prior, CPU).start, first.start)
    assert prior.sha256 != digest


def test_the_priors_folder_takes_precedence(settings):
    path = tiny_prior(settings.priors_dir / "landscapes.safetensors")
    assert find_prior("landscapes", "unguided", settings).path == path


def described_as(description):
    return lambda path: save_file(load_file(path), path, {"glowhdr": json.dumps(description)})


def flip_last_bit(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (flip_last_bit, "damaged"),
        (lambda path: torch.save({"weights": torch.ones(3)}, path), "damaged"),
        (lambda path: save_file(load_file(path), path), "not made by"),
        (described_as([1]), "damaged"),
        (described_as({"format": 1, "architecture": {"kind": "x", "widths": []}}), "damaged"),
        (described_as({"format": 2}), "newer format"),
        (lambda path: path.unlink(), "no prior"),
    ],
)
def test_an_unusable_prior_is_refused_by_name_and_not_listed(settings, mine, spoil, cause):
    find_prior("mine", "unguided", settings)
    spoil(mine)
    with pytest.raises(PriorError, match=cause) as refusal:
        find_prior("mine", "unguided", settings)
    assert "'mine'" in str(refusal.value)
    assert mine.parent.parent.name not in str(refusal.value)
    assert "mine" not in [prior.name for prior in list_priors(settings)]


@pytest.mark.parametrize("bias", [np.zeros(7), np.full((3, 1, 1), np.nan)])
def test_weights_that_cannot_work_are_refused(settings, mine, bias):
    architecture, tensors = read_prior(mine)
    write_prior(mine, architecture, {**tensors, "rgb_bias": bias})
    with pytest.raises(PriorError, match="'mine' is damaged"):
        load_generator(find_prior("mine", "unguided", settings), CPU)


def test_the_wrong_kind_is_refused(settings):
    with pytest.raises(PriorError, match="'landscapes' is unguided"):
        find_prior("landscapes", "guided", settings)


def test_a_name_is_never_a_path(settings, mine, tmp_path):
    outside = tiny_prior(tmp_path / "outside.safetensors")
    for name in ("../outside", str(outside), str(outside.with_suffix(""))):
        with pytest.raises(PriorError, match="no prior"):
            find_prior(name, "unguided", settings)
