import json
import sys
from dataclasses import replace

import cv2
import numpy as np
import OpenEXR
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from glowhdr.errors import OptionError, SetupError
from glowhdr.networks.load import load_generator
from glowhdr.networks.unguided import draw_scenes
from glowhdr.priors.catalog import open_prior
from glowhdr.training.critic import BACKBONE
from glowhdr.training.dice import Dice
from glowhdr.training.lights import add_glare, add_sun, backlighting, brighten_lamps
from glowhdr.training.photography import photograph, srgb_decode
from glowhdr.training.pictures import Shelf
from glowhdr.training.plan import Plan, Recipe
from glowhdr.training.scenes import shoot, sources
from glowhdr.training.trainer import Nobody, train
from tests.pictures import sunset
from tests.tiny import CPU, GROUND, tiny_prior, toy_photos

TINY = Recipe(size=32, capacity=0.04, batch=8, critic="plain", exposure_variance=4, rate=0.02)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Networks this small only lose by threads, and badly on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return toy_photos(tmp_path_factory.mktemp("photos"), 200)


@pytest.fixture(scope="module")
def hdr(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("hdr"), np.random.default_rng(0)
    panorama, view = (np.exp2(rng.normal(0, 3, (40, w, 3))).astype(np.float32) for w in (80, 50))
    panorama[0, :3, 0] = np.nan, np.inf, -1
    OpenEXR.File({}, {"RGB": panorama}).write(str(folder / "round.exr"))
    cv2.imwrite(str(folder / "flat.hdr"), view)
    return folder


@pytest.fixture
def plan(photos, tmp_path):
    return Plan(photos, tmp_path / "mine.safetensors", TINY, minutes=None, steps=4, device="cpu")


def with_recipe(plan, **changes):
    return replace(plan, recipe=replace(plan.recipe, **changes))


def exams(plan):
    return [json.loads(line) for line in (plan.folder / "log.jsonl").read_text().splitlines()]


def checkpoint(plan):
    return load_file(plan.folder / "checkpoint.safetensors")


@pytest.mark.parametrize(("camera", "low", "high"), [("random", 0.4, 2.5), ("none", -1, 0.15)])
def test_only_the_camera_teaches_radiance_above_one_from_clipped_photos(plan, camera, low, high):
    train(replace(with_recipe(plan, camera=camera), steps=200))
    generator = load_generator(open_prior(plan.out), CPU)
    scenes = torch.stack(list(draw_scenes(generator, 32, seed=0)))
    assert low < scenes[:, :, 2:10].median() < high
    assert scenes[:, :, 22:].median() == pytest.approx(GROUND, abs=0.7)


def test_a_guided_prior_learns_what_was_clipped(plan):
    plan = replace(with_recipe(plan, kind="guided", realism=0), steps=80)
    standing = train(plan)
    assert standing.best_error < 0.85 * exams(plan)[0]["error"]
    assert open_prior(plan.out).kind == "guided"


@pytest.mark.parametrize("kind", ["unguided", "guided"])
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(plan, hdr, kind):
    plan = replace(with_recipe(plan, kind=kind), hdr=hdr if kind == "guided" else None)
    broken = replace(plan, out=plan.out.with_stem("broken"))
    train(plan)
    assert train(broken, interrupted=iter([False, True]).__next__).step == 2
    assert train(broken).step == 4
    torch.testing.assert_close(checkpoint(broken), checkpoint(plan), rtol=0, atol=0)
    assert all(tensor.isfinite().all() for tensor in checkpoint(plan).values())


def test_a_run_that_only_gets_worse_keeps_the_prior_it_started_from(plan, tmp_path):
    start = tiny_prior(tmp_path / "start.safetensors", "guided")
    plan = replace(with_recipe(plan, kind="guided", realism=0, rate=50), start=start)
    assert train(plan).best_step == 0
    assert exams(plan)[-1]["step"] == 4
    assert plan.out.read_bytes() == start.read_bytes()


def test_a_run_that_was_examined_otherwise_picks_its_best_afresh(plan):
    plan = replace(with_recipe(plan, kind="guided", realism=0), steps=2)
    train(plan)
    standing = {"step": 2, "seconds": 1, "best_error": 0.0, "best_step": 1}
    about = json.dumps({"format": 1, "standing": standing, "setup": {}})
    tensors = {name: tensor.clone() for name, tensor in checkpoint(plan).items()}
    save_file(tensors, plan.folder / "checkpoint.safetensors", {"glowhdr": about})
    assert train(replace(plan, steps=4)).best_step >= 2


def test_a_time_budget_ends_the_run(plan):
    standing = train(replace(plan, steps=None, minutes=0.01))
    assert standing.seconds >= 0.6
    assert exams(plan)[-1]["step"] == standing.step
    assert Image.open(plan.folder / "sheets" / f"{standing.step:07d}.jpg").size == (8 * 32, 3 * 32)


@pytest.mark.parametrize("kind", ["unguided", "guided"])
def test_the_projected_critic_trains_with_a_backbone_from_a_file(plan, tmp_path, kind):
    timm = pytest.importorskip("timm")
    backbone = tmp_path / "backbone.safetensors"
    save_file(timm.create_model(BACKBONE).state_dict(), backbone)
    plan = with_recipe(plan, kind=kind, critic="projected", batch=16)
    train(replace(plan, backbone=backbone, steps=1))
    state = checkpoint(plan)
    assert state["heads-optimizer/0.step"] == state["optimizer/0.step"] == 1


def test_a_missing_extra_is_named(plan, monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(SetupError, match=r"\[train\]"):
        train(with_recipe(plan, critic="projected"))


def test_nothing_is_replaced_or_mixed_up_unasked(plan):
    plan = replace(plan, steps=1)
    plan.out.write_bytes(b"precious")
    with pytest.raises(OptionError, match="--overwrite"):
        train(plan)
    assert plan.out.read_bytes() == b"precious"
    train(replace(plan, overwrite=True))
    with pytest.raises(OptionError, match="camera was random"):
        train(with_recipe(plan, camera="fixed"))
    with pytest.raises(OptionError, match="can't also be"):
        train(replace(plan, start=plan.out, overwrite=True))
    (plan.folder / "checkpoint.safetensors").write_bytes(b"junk")
    with pytest.raises(OptionError, match="damaged"):
        train(plan)


def test_unreadable_photos_are_named_and_too_few_are_refused(plan, tmp_path):
    folder = toy_photos(tmp_path / "few", 3)
    (folder / "broken.jpg").write_bytes(b"junk")
    watcher, news = Nobody(), []
    watcher.tell = news.append
    with pytest.raises(OptionError, match=r"at least 8 photos.* has 3"):
        train(replace(plan, photos=folder), watcher)
    assert any("broken.jpg" in line for line in news)
    assert not plan.out.exists()


def test_sixteen_bit_and_turned_photos_are_read_as_they_look(tmp_path):
    picture = np.zeros((44, 32), np.uint16)
    picture[:, :16] = 0x8000  # the top, once it is upright
    exif = Image.Exif()
    exif[0x0112] = 6
    for k in range(8):
        Image.fromarray(picture).save(tmp_path / f"{k}.png", exif=exif)
    shelf = Shelf(tmp_path / "shelf", 32)
    shelf.stock(tmp_path, None, print)
    (photo,) = shelf.split()[0].photos.pick(1, Dice(CPU, 0))
    assert photo[:, :12].mean() == pytest.approx(0.5, abs=0.01)
    assert photo[:, 20:].max() == 0


def test_training_shots_are_clipped_where_light_was_lost_and_exams_are_held_out(hdr, tmp_path):
    for k in range(10):
        Image.fromarray(sunset(88, 64, seed=k)).save(tmp_path / f"{k}.jpg")
    shelf = Shelf(tmp_path / "shelf", 64)
    shelf.stock(tmp_path, hdr, print)
    training, held_out = shelf.split()
    assert [len(pool) for pool in training] == [8, 1, 1]
    assert sorted(training.photos.rows + held_out.photos.rows) == list(range(10))
    photo, lost, at_least = shoot(sources(training, 0.25), 16, 64, Dice(CPU, 0))
    assert lost.isfinite().all()
    assert (lost.amax([1, 2, 3]) > 0).all()
    # JPEG pulls some clipped values well under white, and leaves the other shots alone.
    darkest = torch.where(lost > 0, photo, 1).amin([1, 2, 3])
    assert 4 <= (darkest > 0.975).sum() < 16
    assert photo[lost > 0].mean() > 0.98
    assert at_least.flatten(1).any(1).sum() <= 12


def dusk(count):
    """A sky that is brightest at the left, over dark ground."""
    light = torch.linspace(1, 0.3, 64).expand(count, 3, 64, 64).clone()
    light[:, :, 40:] = 0.02
    return light


def test_a_laid_sun_stands_in_the_bright_sky_and_the_ground_hides_it():
    light, lift = add_sun(dusk(32), Dice(CPU, 0))
    brightest = light[:, 1].flatten(1).max(1)
    assert brightest.values.median() > 50
    assert (brightest.indices // 64 < 40).all()
    assert (brightest.indices % 64).median() < 24
    assert lift[:, :, 40:].max() == 0
    assert backlighting(dusk(1)) > 1.5 * backlighting(torch.ones(1, 3, 64, 64))


def test_only_a_light_in_the_dark_is_taken_for_a_lamp():
    light = torch.full([16, 3, 64, 64], 0.95)
    light[:8] = 0.02
    light[:, :, 30:34, 30:34] = 1
    lit = brighten_lamps(light, light == 1, Dice(CPU, 0))
    assert lit[:8].amax([1, 2, 3]).mean() > 2
    assert lit[8:].max() < 1.1
    assert torch.equal(lit[light < 1], light[light < 1])


def test_glare_spreads_a_small_share_of_what_is_over_white():
    light = torch.full([16, 3, 64, 64], 0.5)
    assert torch.equal(add_glare(light, Dice(CPU, 0)), light)
    light[:, :, 32, 32] = 1e4
    added = add_glare(light, Dice(CPU, 0)) - light
    assert added[:, :, 32, 40].max() > 0.01
    assert added.sum([2, 3]).max() < 0.12 * 1e4


@pytest.mark.parametrize(("is_soft", "low", "high"), [(False, 0, 0.05), (True, 0.1, 0.8)])
def test_what_a_shoulder_squeezes_counts_as_lost_and_the_gain_has_no_step(is_soft, low, high):
    stops = torch.linspace(-4, 2, 601).expand(64, 3, 1, -1)
    photo, lost = photograph(stops.exp2(), torch.full([64, 1, 1, 1], is_soft), Dice(CPU, 0))
    assert low <= (lost[..., -1] - 2).mean() < high
    assert lost[srgb_decode(photo) < 0.8].max() == 0
    assert lost.diff().abs().max() < 0.011
