import numpy as np
import OpenEXR
from click.testing import CliRunner
from PIL import Image

from glowhdr_cli.main import main
from tests.tiny import tiny_prior


def sample(out, *more):
    return CliRunner().invoke(main, ["sample", "--out", str(out), *more])


def read(path):
    with OpenEXR.File(str(path)) as file:
        return file.channels()["RGB"].pixels.astype(np.float32)


def test_samples_come_with_a_sheet_and_their_own_dynamic_range(tmp_path):
    result = sample(tmp_path, "--count", "3")
    assert result.exit_code == 0, result.output
    scenes = [read(path) for path in sorted(tmp_path.glob("*.exr"))]
    assert [scene.shape for scene in scenes] == [(256, 256, 3)] * 3
    median, high = np.percentile([np.log2(s.max() / s.min()) for s in scenes], [50, 90])
    assert result.stdout.startswith(f"DR50 {median:.1f} stops, DR90 {high:.1f} stops")
    sheet = np.asarray(Image.open(tmp_path / "landscapes-0-sheet.jpg"))
    assert sheet.shape == (4 * 256, 3 * 256, 3)
    assert (np.diff(sheet.reshape(4, -1).mean(1)) < 0).all(), "each row is darker"


def test_samples_are_replaced_only_when_asked(tmp_path):
    options = ["--prior", str(tiny_prior(tmp_path / "mine.safetensors")), "--count", "2"]
    kept = tmp_path / "mine-0-0001.exr"
    kept.write_bytes(b"precious")
    assert "--overwrite" in sample(tmp_path, *options).output
    assert kept.read_bytes() == b"precious"
    assert sample(tmp_path, *options, "--overwrite").exit_code == 0
    assert read(kept).shape == (32, 32, 3)


def test_a_guided_prior_is_refused_by_name(tmp_path):
    result = sample(tmp_path, "--prior", "guided")
    assert result.exit_code == 1
    assert "'guided' is guided" in result.output
