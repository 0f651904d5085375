"""`glowhdr sample`: HDR images from an unguided prior."""

from pathlib import Path

import click
import numpy as np

from glowhdr.files import whole_file
from glowhdr.settings import LibrarySettings
from glowhdr_cli.prior_files import locate_prior

_SHEET_EXPOSURES = (2, 0, -2, -4)
_SHEET_SAMPLES = 16


@click.command(context_settings={"show_default": True})
@click.option("--prior", default="landscapes", help="An unguided prior: a name or a file.")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the samples.",
)
@click.option("--count", type=click.IntRange(1, 100_000), default=16, help="How many samples.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Another gives others.")
@click.option("--overwrite", is_flag=True, help="Replace earlier samples.")
def command(prior: str, out: Path, count: int, seed: int, overwrite: bool) -> None:
    """Draw HDR images as EXR, with a contact sheet, and print their dynamic range.

    1.0 is the clip level at a middle exposure. DR50 and DR90 are the median and the 90th
    percentile of log2(max / min).
    """
    settings = LibrarySettings()
    found = locate_prior(prior, "unguided", settings)
    paths = [out / f"{found.name}-{seed}-{k:04d}.exr" for k in range(count)]
    sheet = out / f"{found.name}-{seed}-sheet.jpg"
    if not overwrite and (taken := next((p for p in (*paths, sheet) if p.exists()), None)):
        raise click.ClickException(f"{taken} exists. To replace it, add --overwrite.")

    import torch

    from glowhdr.hdr_files import write_exr
    from glowhdr.networks.camera import expose
    from glowhdr.networks.device import pick_device
    from glowhdr.networks.load import load_generator
    from glowhdr.networks.unguided import draw_scenes, dynamic_range
    from glowhdr.training.sheets import contact_sheet

    scenes = draw_scenes(load_generator(found, pick_device(settings.device)), count, seed)
    ranges, rows = [], list[torch.Tensor]()
    out.mkdir(parents=True, exist_ok=True)
    for path, scene in zip(paths, scenes, strict=True):
        radiance = scene.exp2().clamp(max=torch.finfo(torch.half).max).half()
        with whole_file(path, overwrite=overwrite) as partial:
            write_exr(partial, radiance.movedim(0, 2).contiguous().numpy())
        ranges.append(dynamic_range(scene))
        if len(rows) < _SHEET_SAMPLES:
            rows.append(torch.stack([expose(scene + ev) for ev in _SHEET_EXPOSURES]))
    with whole_file(sheet, overwrite=overwrite) as partial:
        partial.write_bytes(contact_sheet(torch.stack(rows, 1)))
    median, high = np.percentile(ranges, [50, 90])
    exposures = ", ".join(f"{ev:+}" if ev else "0" for ev in _SHEET_EXPOSURES)
    click.echo(f"Samples are in {out}. The rows of {sheet.name} are at {exposures} EV.", err=True)
    click.echo(f"DR50 {median:.1f} stops, DR90 {high:.1f} stops (n = {count})")
