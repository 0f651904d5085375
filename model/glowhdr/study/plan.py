"""What a study asks, and each observer's own order of trials."""

import hashlib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from glowhdr.errors import DamagedFileError, InputError, UnsupportedFileError

FORMAT_VERSION = 1
TRUTH = "truth"  # in the place of a method's name

Question = Literal["overall", "bright", "dark", "diffuse", "satin", "glossy", "mirror"]
PICTURE_QUESTIONS: tuple[Question, ...] = ("overall", "bright", "dark")
PROMPTS: dict[Question, str] = {
    "overall": "Which picture is closer to the middle one, overall?",
    "bright": "Which picture is closer to the middle one in its bright areas?",
    "dark": "Which picture is closer to the middle one in its dark areas?",
    "diffuse": "Which matte sphere is lit more like the middle one?",
    "satin": "Which satin sphere is lit more like the middle one?",
    "glossy": "Which glossy sphere is lit more like the middle one?",
    "mirror": "Which mirror sphere is lit more like the middle one?",
}


@dataclass(frozen=True)
class Trial:
    question: Question
    scene: str
    left: str
    right: str


class Plan(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    seed: str
    methods: dict[str, dict[str, object]]  # each with its recipe
    scenes: dict[Question, list[str]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            plan = cls.model_validate_json(plan_path(folder).read_bytes())
        except FileNotFoundError:
            raise InputError(f"{folder} holds no study. 'study prepare' makes one.") from None
        except ValidationError as error:
            raise DamagedFileError(f"{plan_path(folder)} is damaged.") from error
        if plan.format_version > FORMAT_VERSION:
            raise UnsupportedFileError("The study is from a later release. Upgrade GlowHDR.")
        return plan

    def trials(self, observer: str) -> list[Trial]:
        """Question by question. Within one, each pair once a scene, by lot in order and side."""

        # Hashes, since `random` doesn't promise the same shuffle in a later Python.
        def lot(*names: str) -> bytes:
            return hashlib.sha256("\0".join([self.seed, observer, *names]).encode()).digest()

        trials = []
        for question, scenes in self.scenes.items():
            drawn = sorted(
                (lot(question, scene, *pair), scene, pair)
                for scene in scenes
                for pair in combinations(self.methods, 2)
            )
            trials += [
                Trial(question, scene, *(pair[::-1] if digest[-1] % 2 else pair))
                for digest, scene, pair in drawn
            ]
        return trials


def plan_path(folder: Path) -> Path:
    return folder / "study.json"


def picture_path(folder: Path, question: Question, scene: str, method: str) -> Path:
    return folder / "pictures" / question / f"{scene}.{method}.png"
