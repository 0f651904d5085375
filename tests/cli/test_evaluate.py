import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from glowhdr.hdr_files import read_hdr
from glowhdr_cli.main import main
from tests.scenes import scene, scene_folder, write_exr


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene_folder(tmp_path / "scenes")

    def run(arguments):
        words = ["evaluate", "scenes", *arguments.split()]
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return run


def scores(folder):
    return json.loads((folder / "evaluation/scores.json").read_text())


def test_methods_and_another_tool_are_scored_beside_the_untouched_photo(evaluate, tmp_path):
    for path in (tmp_path / "scenes").iterdir():
        write_exr(tmp_path / f"truths/{path.stem}-10.exr", 7 * read_hdr(path))
    done = evaluate("--clipped 10 --method akyuz --method wang --results exact=truths")
    assert done.exit_code == 0, done.output
    photos, panoramas = scores(tmp_path)["groups"]
    assert (photos["scenes"], panoramas["scenes"]) == (2, 1)
    assert list(photos["scores"]["photo"]) == ["stops", "psnr", "vsi", "piqe", "cvvdp"]
    for group, metric in ((photos, "stops"), (panoramas, "diffuse")):
        error = {name: own[metric]["mean"] for name, own in group["scores"].items()}
        assert error["exact"] < 1e-4 < error["wang"] < error["photo"]
        assert error["akyuz"] == pytest.approx(error["photo"], abs=0.05)
    assert photos["scores"]["wang"]["stops"]["change"]["margin"] > 0

    report = (tmp_path / "evaluation/report.html").read_text()
    sources = re.findall(r'(?:src|href)="([^;"]*)', report)
    assert sorted(sources) == ["data:image/jpeg"] * 3 * 5 + ["data:image/svg+xml"] * 2


def test_the_camera_clips_the_share_that_is_asked_for(evaluate, tmp_path):
    assert evaluate("--shoot-only --whole --clipped 20 --clipped 5").exit_code == 0
    photos = sorted((tmp_path / "evaluation/photos").iterdir())
    assert [path.stem for path in photos] == ["a-05", "a-20", "b-05", "b-20", "round-20"]
    share = (np.asarray(Image.open(photos[1])).max(2) == 255).mean()
    assert share == pytest.approx(0.2, abs=0.01)


def test_a_second_run_does_only_what_has_changed(evaluate, tmp_path):
    def run(more=""):
        evaluate(f"--scenes a --clipped 5 --method landis --results tool=tool {more}")
        marks = (tmp_path / "evaluation/.marks").iterdir()
        return {(path, path.stat().st_mtime_ns) for path in marks}

    write_exr(tmp_path / "tool/a-05.exr", scene())
    first = run()
    assert run() == first
    assert len((second := run("--redo landis")) - first) == 1
    assert len((third := run("--option peak_stops=1")) - second) == 1
    write_exr(tmp_path / "tool/a-05.exr", scene().clip(0, 2))
    assert len(run() - third) == 1
    assert scores(tmp_path)["shots"]["a-05"]["tool"]["stops"] > 0.1


def test_a_scene_s_name_stays_text(evaluate, tmp_path):
    write_exr(tmp_path / "scenes/<b>x.exr", scene())
    evaluate("--scenes *x --clipped 5 --method landis")
    assert "&lt;b&gt;x" in (tmp_path / "evaluation/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scenes nothing", "no such .exr"),
        ("--scenes cut --method landis", "cut.exr can't be read"),
        ("--scenes black --method landis", "too nearly black"),
        ("--scenes a --results tool=scenes", "has no a-05.exr"),
        ("--scenes a --results tool=small", "is 64 x 64 pixels, but its photo is 96 x 64"),
        ("--results photo=scenes", "'photo' in --results is taken"),
        ("--option peak=3", "no option 'peak'"),
        ("--method landis --out scenes", "holds other files"),
    ],
)
def test_bad_input_is_named(evaluate, tmp_path, arguments, cause):
    (tmp_path / "scenes/cut.exr").write_bytes((tmp_path / "scenes/a.exr").read_bytes()[:2000])
    write_exr(tmp_path / "scenes/black.exr", np.zeros((64, 64, 3)))
    write_exr(tmp_path / "small/a-05.exr", np.ones((64, 64, 3)))
    done = evaluate(arguments)
    assert done.exit_code == 1
    assert cause in done.output
