"""Making a study: every picture that an observer will see.

An ordinary screen can't show HDR. So each question has its own exposure, which the truth sets for
all methods alike.
"""

import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from glowhdr.arrays import Array, channel_max, shrink
from glowhdr.errors import InputError, OptionError
from glowhdr.evaluation import pictures
from glowhdr.evaluation.contenders import Contender
from glowhdr.evaluation.shots import Shot
from glowhdr.lighting import lit_sphere
from glowhdr.study.plan import PICTURE_QUESTIONS, TRUTH, Plan, Question, picture_path, plan_path

_LONGEST_SIDE = 900
_SPHERE_SIZE = 384


def prepare(
    folder: Path,
    shots: Iterable[Shot],
    contenders: Sequence[Contender],
    questions: Sequence[Question],
) -> Plan:
    """Panoramas go to the questions on spheres, other scenes to those on pictures."""
    if len(contenders) < 2:
        raise OptionError("A study needs two methods or more.")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and may hold votes. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scenes: dict[Question, list[str]] = {question: [] for question in questions}
    with TemporaryDirectory(dir=folder.parent, prefix=".glowhdr-") as scratch:
        draft = Path(scratch, "study")
        for shot in shots:
            asked = [q for q in scenes if (q in PICTURE_QUESTIONS) != shot.is_panorama]
            if asked:
                _draw_shot(draft, shot, contenders, asked)
            for question in asked:
                scenes[question].append(shot.scene)
        if not any(scenes.values()):
            raise InputError(
                "No scene suits these questions: spheres need panoramas, and only they."
            )
        plan = Plan(
            seed=secrets.token_hex(16),
            methods={contender.name: contender.recipe for contender in contenders},
            scenes={question: names for question, names in scenes.items() if names},
        )
        plan_path(draft).write_text(plan.model_dump_json(indent=1), "utf-8")
        draft.replace(folder)
    return plan


def _draw_shot(
    folder: Path, shot: Shot, contenders: Sequence[Contender], questions: Sequence[Question]
) -> None:
    truth = _fitted(shot.truth, shot)
    ev = pictures.sphere_exposure(lit_sphere(truth, "diffuse", 64)) if shot.is_panorama else 0

    def draw(name: str, light: Array) -> None:
        for question in questions:
            picture = (
                pictures.sphere_row([lit_sphere(light, question, _SPHERE_SIZE)], ev)
                if shot.is_panorama
                else _shown(light, truth, question)
            )
            path = picture_path(folder, question, shot.scene, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pictures.encoded(picture, "PNG"))

    draw(TRUTH, truth)
    for contender in contenders:
        draw(contender.name, _fitted(shot.aligned(contender.result(shot)), shot))


def _fitted(light: Array, shot: Shot) -> Array:
    scale = 1 if shot.is_panorama else min(1, _LONGEST_SIDE / max(light.shape))
    return shrink(light, *(max(1, round(side * scale)) for side in light.shape[:2]))


def _shown(light: Array, truth: Array, question: Question) -> Array:
    shadow, highlight = np.percentile(channel_max(truth), [20, 99.5]).tolist()
    if question == "bright":
        # A stop to spare, or a result that is too bright would look right.
        return pictures.exposed(light / (2 * highlight))
    if question == "dark":
        return pictures.exposed(light * np.clip(0.18 / max(shadow, 1e-6), 1, 16))
    # Reinhard's curve on the brightest channel: it keeps hue, and clips nothing.
    return pictures.exposed(light / (0.6 + channel_max(light))[..., None])
