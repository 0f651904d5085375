import io
import json
import subprocess

import cv2
import imagecodecs
import numpy as np
import pytest
import pyvips
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

import glowhdr
from glowhdr.errors import OptionError, TooLargeError
from glowhdr.export import FORMATS
from glowhdr.photo.read import read_photo
from glowhdr.primaries import REC709
from glowhdr.transfer import srgb_decode
from tests.backends import program
from tests.model.samples import flat, linear, lit, png, read_exr
from tests.pictures import dim, encode, sunset

PICTURE = sunset(200, 450)
EVERY_FORMAT = [*FORMATS, "preview"]
AUTHOR, RIGHTS = 'Zoë <b> & "Å"', "© 2026 Zoë\nFORMAT=x"
REC2020_TO_709 = [
    [1.6605, -0.5876, -0.0728],
    [-0.1246, 1.1329, -0.0083],
    [-0.0182, -0.1006, 1.1187],
]


def read_avif(path):
    power = (pyvips.Image.heifload(str(path)).numpy() / 64 / 1023) ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** 6.277394636
    return nits[..., :3] / 203 @ np.transpose(REC2020_TO_709)


READERS = {
    "exr": lambda path: read_exr(path)[0],
    "hdr": lambda path: cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1],
    "tif": lambda path: pyvips.Image.tiffload(str(path)).numpy(),
    "avif": read_avif,
    "jpg": lambda path: imagecodecs.ultrahdr_decode(path.read_bytes()).astype(np.float32)[..., :3],
}


def saved(candidate, folder, suffix, **options):
    candidate.save(path := folder / f"result.{suffix}", **options)
    return path


def stops_apart(first, second):
    return np.abs(np.log2((first.clip(0) + 0.02) / (second.clip(0) + 0.02))).mean()


def with_exif(orientation=1):
    exif = Image.Exif()
    exif.update(
        {0x013B: AUTHOR.encode(), 0x8298: RIGHTS.encode(), 0x0110: "R5", 0x0112: orientation}
    )
    exif[0x8769] = {
        0x829A: IFDRational(1, 250),
        0x8827: 400,
        0xA434: "RF 50mm",
        0xA431: "serial-1234",
    }
    exif[0x8825] = {1: "S", 2: (33.0, 51.0, 36.0), 3: "E", 4: (151.0, 12.0, 0.0)}
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" City="Sydney"/>'
    return encode(PICTURE, exif=exif, xmp=xmp, comment="Sydney")


@pytest.mark.parametrize(
    ("suffix", "tolerance"),
    [("exr", 0.001), ("tif", 0.001), ("hdr", 0.01), ("avif", 0.06), ("jpg", 0.04)],
)
def test_each_format_holds_the_radiance(tmp_path, suffix, tolerance):
    candidate = lit(encode(PICTURE), (2.5, 2.2, 2))
    assert (
        stops_apart(READERS[suffix](saved(candidate, tmp_path, suffix)), candidate.radiance())
        < tolerance
    )


@pytest.mark.parametrize("suffix", EVERY_FORMAT)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (300, 1), (3, 5)])
def test_tiny_and_odd_sizes_are_written(tmp_path, suffix, shape):
    path = saved(lit(flat((255, 255, 255), *shape)), tmp_path, suffix)
    read = READERS[suffix] if suffix in ("exr", "hdr") else lambda p: cv2.imread(str(p), -1)
    assert read(path).shape[:2] == shape


def test_an_exr_names_its_primaries_and_is_never_infinite(tmp_path):
    pixels, header = read_exr(saved(lit(PICTURE, 15), tmp_path, "exr", strength=2))
    np.testing.assert_allclose(header["chromaticities"], REC709, atol=1e-6)
    assert pixels.max() == 65504


def test_the_lossy_exr_is_smaller_and_close(tmp_path):
    candidate = lit(PICTURE)
    whole = saved(candidate, tmp_path, "exr").stat().st_size
    path = saved(candidate, tmp_path, "exr", lossy=True, overwrite=True)
    assert path.stat().st_size < whole
    assert stops_apart(read_exr(path)[0], candidate.radiance()) < 0.02


def test_alpha_is_kept(tmp_path):
    candidate = lit(png(flat((255, 255, 255, 204))))
    for suffix in ("exr", "tif"):
        np.testing.assert_allclose(
            {"exr": READERS["exr"], "tif": imagecodecs.imread}[suffix](
                saved(candidate, tmp_path, suffix)
            )[8, 8],
            (3.2, 3.2, 3.2, 0.8),
            rtol=0.002,
        )
    assert np.asarray(Image.open(saved(candidate, tmp_path, "avif")))[8, 8, 3] == pytest.approx(
        204, abs=1
    )


@pytest.mark.parametrize(
    "data",
    [
        with_exif(6),
        encode(PICTURE, progressive=True),
        encode(PICTURE, keep_rgb=True),
        encode(PICTURE[..., 0]),
    ],
    ids=["turned", "progressive", "rgb", "grey"],
)
def test_a_gain_map_jpeg_s_base_is_the_upload_pixel_for_pixel(tmp_path, data):
    candidate = lit(data)
    path = saved(candidate, tmp_path, "jpg")
    base, upload = Image.open(path), Image.open(io.BytesIO(data))
    np.testing.assert_array_equal(base, upload)
    assert base.getexif()[0x0112] == upload.getexif().get(0x0112, 1)
    # Read again, the gain map lies where the highlights are.
    assert stops_apart(linear(path), candidate.radiance()) < 0.03


def test_a_gain_map_jpeg_caps_a_sun_at_four_stops(tmp_path):
    assert 14 < READERS["jpg"](saved(lit(PICTURE, 9), tmp_path, "jpg")).max() < 16.5


def test_wide_colours_reach_a_gain_map_jpeg(tmp_path):
    candidate = lit(png(flat((255, 20, 20)), cICP=bytes([12, 13, 0, 1])), (1, 0, 0))
    np.testing.assert_allclose(
        linear(saved(candidate, tmp_path, "jpg")), candidate.radiance(), atol=0.05
    )


def test_a_file_s_own_highlights_never_come_out_darker():
    scene = np.ones((96, 128, 4), np.float16)
    scene[..., :3] = 0.1
    scene[16:64, 16:112, :3] = 12
    data = bytes(imagecodecs.ultrahdr_encode(scene))
    went_in = imagecodecs.ultrahdr_decode(data).astype(np.float32)[24:56, 24:104, :3]
    assert went_in.min() > 6
    light = glowhdr.reconstruct(data, candidates=1)[0].radiance()
    assert (light[24:56, 24:104] > went_in * 0.97).all()


@pytest.mark.parametrize(
    "erased", [b"urn:iso:std:iso:ts:21496:-1", b"http://ns.adobe.com/xap/1.0/"]
)
def test_either_description_of_a_gain_map_is_enough(tmp_path, erased):
    data = saved(lit(PICTURE), tmp_path, "jpg").read_bytes()
    assert read_photo(data.replace(erased, erased.upper())).own_gain.peak_stops == pytest.approx(
        2, abs=0.01
    )


def test_the_preview_keeps_midtones_and_shows_what_was_rebuilt():
    picture = sunset()
    shown = np.asarray(
        Image.open(io.BytesIO(glowhdr.reconstruct(picture, candidates=1)[0].preview()))
    )
    is_midtone = picture.max(2) < 140
    assert np.abs(shown.astype(int) - picture)[is_midtone].mean() < 2.5
    assert np.ptp(np.percentile(shown[picture.min(2) == 255][:, 1], [5, 95])) > 15


def test_a_preview_has_the_exposure_and_width_asked_for():
    shown = np.asarray(
        Image.open(io.BytesIO(lit(flat((255,) * 3, 40, 80)).preview(ev=-4, width=20)))
    )
    np.testing.assert_allclose(srgb_decode(shown / 255), np.full((10, 20, 3), 0.25), atol=0.005)


def test_the_preview_of_an_unclipped_photo_is_the_photo():
    picture = flat((200, 190, 170))
    np.testing.assert_allclose(Image.open(io.BytesIO(lit(picture).preview())), picture, atol=1.5)


@pytest.mark.parametrize("location", [False, True])
@pytest.mark.parametrize("suffix", ["jpg", "avif", "tif", "preview", "exr"])
def test_credits_carry_over_and_location_only_if_asked(tmp_path, suffix, location):
    path = saved(lit(with_exif()), tmp_path, suffix, location=location)
    run = subprocess.run([program("exiftool"), "-j", "-n", path], capture_output=True, check=True)
    tags = {
        name.lower().removeprefix("glowhdr"): v for name, v in json.loads(run.stdout)[0].items()
    }

    def first(*names):
        return next((tags[name] for name in names if name in tags), None)

    assert "warning" not in tags
    assert first("artist", "author") == AUTHOR
    assert first("copyright", "owner") == RIGHTS.replace("\n", " ")
    assert tags["lensmodel"] == "RF 50mm"
    assert first("model", "cameramodel") == "R5"
    assert float(first("exposuretime")) == pytest.approx(1 / 250)
    assert (tags["method"], tags["prior"], tags["seed"]) == ("glowgan", "guided", 7)
    assert first("gpslatitude", "latitude") == (pytest.approx(-33.86) if location else None)
    assert b"Sydney" not in path.read_bytes()
    assert b"serial" not in path.read_bytes()


def test_a_radiance_header_keeps_text_as_comments(tmp_path):
    header = saved(lit(with_exif()), tmp_path, "hdr").read_bytes().split(b"\n\n")[0].decode()
    assert {f"# Artist: {AUTHOR}", "# seed: 7", "# prior: guided"} <= set(header.splitlines())
    assert "\nFORMAT=x" not in header
    assert "latitude" not in header


@pytest.mark.parametrize("suffix", EVERY_FORMAT)
def test_the_same_candidate_gives_the_same_bytes(tmp_path, suffix):
    first = saved(lit(PICTURE), tmp_path, suffix).read_bytes()
    assert saved(lit(PICTURE), tmp_path, suffix, overwrite=True).read_bytes() == first


def test_nothing_is_overwritten_unless_asked(tmp_path):
    (tmp_path / "result.exr").write_text("mine")
    with pytest.raises(FileExistsError):
        saved(lit(dim()), tmp_path, "exr")
    assert (tmp_path / "result.exr").read_text() == "mine"


def test_a_failed_save_says_why_and_leaves_nothing(tmp_path):
    with pytest.raises(OptionError, match="no format 'png'"):
        saved(lit(dim()), tmp_path, "png")
    with pytest.raises(TooLargeError, match="65500"):
        saved(lit(flat((9, 9, 9), 1, 70_000)), tmp_path, "jpg")
    assert not list(tmp_path.iterdir())
