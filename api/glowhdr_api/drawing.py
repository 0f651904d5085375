"""The files that a render process can make of a candidate."""

from pathlib import Path

from glowhdr.options import ExportOptions, FormatName
from glowhdr_api.rendering import Inputs

_WIDEST = 2048  # No gain map is finer, so a sun keeps its energy.


def draw_file(
    inputs: Inputs, target: Path, index: int, format: FormatName, export: ExportOptions
) -> None:
    inputs.candidate(index).save(target, format=format, keep=inputs.keep(), **export.model_dump())


def draw_preview(
    inputs: Inputs,
    target: Path,
    index: int,
    ev: float | None,
    width: int | None,
    export: ExportOptions,
) -> None:
    jpeg = inputs.candidate(index).preview(
        ev=ev, width=width, strength=export.strength, keep=inputs.keep(), location=export.location
    )
    target.write_bytes(jpeg)


def draw_spheres(inputs: Inputs, target: Path, k: int, size: int, strength: float) -> None:
    from glowhdr.evaluation.pictures import encoded, sphere_exposure, sphere_row
    from glowhdr.lighting import THREE_MATERIALS, lit_sphere

    candidate = inputs.candidate(k)
    ev = sphere_exposure(lit_sphere(candidate.radiance(width=_WIDEST), "diffuse", 64))
    light = candidate.radiance(width=_WIDEST, strength=strength, keep=inputs.keep())
    spheres = (lit_sphere(light, material, size) for material in THREE_MATERIALS)
    target.write_bytes(encoded(sphere_row(spheres, ev), "PNG"))
