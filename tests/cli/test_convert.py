import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from glowhdr_cli.main import main
from tests.model.samples import read_exr
from tests.pictures import dim, encode, sunset

PLAIN = encode(dim())


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
        return CliRunner().invoke(main, ["convert", *arguments], catch_exceptions=False)

    return run


def listing(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())


def test_candidates_are_numbered_from_the_second_on(convert, tmp_path):
    run = convert({"a.jpg": encode(sunset())}, "a.jpg", "--out", "out", "--candidates", "2")
    assert (run.exit_code, listing(tmp_path / "out")) == (0, ["a.1.exr", "a.exr"])
    first, second = (read_exr(tmp_path / "out" / name)[0] for name in ("a.exr", "a.1.exr"))
    assert first.max() > 1.5
    assert not np.array_equal(first, second)


def test_a_folder_keeps_its_tree_and_other_files_are_passed_over(convert, tmp_path):
    files = {"in/a.JPG": PLAIN, "in/x/b": PLAIN, "in/a.xmp": b"<x/>", "in/._a.JPG": b"\0"}
    run = convert(files, "in", "--out", "out")
    assert (run.exit_code, listing(tmp_path / "out")) == (0, ["a.exr", "x/b.exr"])
    assert "nothing to rebuild" in run.output


def test_a_bad_file_stops_nothing_and_shows_in_the_exit_status(convert, tmp_path):
    files = {"in/[red]a.jpg": PLAIN[:-300], "in/b.jpg": PLAIN, "in/c.png": b""}
    run = convert(files, "in", "gone.jpg", "--out", "out")
    assert (run.exit_code, listing(tmp_path / "out")) == (1, ["b.exr"])
    for words in ("[red]a.jpg: The JPEG file is cut off", "c.png: The file is empty", "3 failed"):
        assert words in run.output


def test_photos_of_one_name_keep_their_own_results(convert, tmp_path):
    files = dict.fromkeys(["x/a.jpg", "x/A.png", "y/a.jpg", "x/b.jpg", "x/b.1.jpg"], PLAIN)
    convert(files, "x", "y", "x/a.jpg", "--out", "out", "--candidates", "2")
    assert len({name.casefold() for name in listing(tmp_path / "out")}) == 10


def test_an_earlier_result_is_kept_unless_asked(convert, tmp_path):
    run = convert({"a.jpg": PLAIN, "out/a.exr": b"mine"}, "a.jpg", "--out", "out")
    assert "--overwrite" in run.output
    assert (tmp_path / "out/a.exr").read_bytes() == b"mine"
    convert({}, "a.jpg", "--out", "out", "--overwrite")
    assert read_exr(tmp_path / "out/a.exr")[0].shape == dim().shape


def test_an_input_is_never_overwritten(convert, tmp_path):
    run = convert({"a.jpg": PLAIN}, "a.jpg", "--out", ".", "--format", "jpg", "--overwrite")
    assert (run.exit_code, listing(tmp_path)) == (0, ["a.jpg", "a.jpg.jpg"])
    assert (tmp_path / "a.jpg").read_bytes() == PLAIN


@pytest.mark.parametrize("flags", [["--strength", "0"], ["--mask", "mask.png"]])
def test_strength_and_mask_are_honoured(convert, tmp_path, flags):
    files = {"a.jpg": encode(sunset()), "mask.png": encode(np.full((2, 2), 255, np.uint8), "png")}
    convert(files, "a.jpg", "--out", "out", *flags)
    assert read_exr(tmp_path / "out/a.exr")[0].max() == 1


@pytest.mark.parametrize(("flag", "value"), [("--candidates", "0"), ("--prior", "nope")])
def test_a_wrong_option_is_named_and_nothing_is_written(convert, tmp_path, flag, value):
    run = convert({"a.jpg": PLAIN}, "a.jpg", "--out", "out", flag, value)
    assert run.exit_code == 1
    assert flag[2:] in run.output
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "glowhdr_cli", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "convert" in run.stdout
    assert not {"torch", "numpy", "pydantic"} & set(run.stderr.split())
