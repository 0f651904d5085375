"""Means over scenes, with 95% confidence intervals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy import stats

from glowhdr.arrays import Array
from glowhdr.evaluation.contenders import BASELINE, Contender
from glowhdr.evaluation.scoring import Sheet
from glowhdr.evaluation.shots import Camera


class Estimate(BaseModel):
    mean: float
    margin: float | None  # half the interval; None for a single scene

    def text(self, digits: int, sign: str = "") -> str:
        margin = "" if self.margin is None else f" ± {self.margin:.{digits}f}"
        return f"{self.mean:{sign}.{digits}f}{margin}"


class Score(Estimate):
    change: Estimate  # from the untouched photo, scene by scene


class Group(BaseModel):
    name: str
    scenes: int
    shots: int
    scores: dict[str, dict[str, Score]]  # by contender, then by metric

    @property
    def metrics(self) -> list[str]:
        return list(self.scores[BASELINE])


class Summary(BaseModel):
    format_version: int = 1
    whole: bool
    contenders: dict[str, dict[str, object]]
    groups: list[Group]
    shots: dict[str, dict[str, dict[str, float]]]  # by shot, contender and metric


def summarise(sheets: Sequence[Sheet], contenders: Sequence[Contender], camera: Camera) -> Summary:
    names = [contender.name for contender in contenders]
    photos = [sheet for sheet in sheets if not sheet.is_panorama]
    groups = {"photos": photos}
    if len(camera.clipped) > 1:
        groups |= {f"{n}% clipped": [s for s in photos if s.clipped == n] for n in camera.clipped}
    groups["panoramas"] = [sheet for sheet in sheets if sheet.is_panorama]
    return Summary(
        whole=camera.whole,
        contenders={contender.name: contender.recipe for contender in contenders},
        groups=[_group(name, members, names) for name, members in groups.items() if members],
        shots={sheet.shot: {name: sheet.marks[name].scores for name in names} for sheet in sheets},
    )


def estimate(values: Array) -> Estimate:
    """Student's interval for the mean of independent values."""
    if len(values) < 2:
        return Estimate(mean=values.mean(), margin=None)
    margin = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return Estimate(mean=values.mean(), margin=margin)


def _group(name: str, sheets: Sequence[Sheet], contenders: Sequence[str]) -> Group:
    # Shots of one scene are not independent, so each scene counts once, with their mean.
    scenes = defaultdict[str, list[Sheet]](list)
    for sheet in sheets:
        scenes[sheet.scene].append(sheet)

    def by_scene(contender: str, metric: str) -> Array:
        return np.array(
            [np.mean([s.marks[contender].scores[metric] for s in own]) for own in scenes.values()]
        )

    def score(contender: str, metric: str) -> Score:
        values = by_scene(contender, metric)
        change = estimate(values - by_scene(BASELINE, metric))
        return Score(**estimate(values).model_dump(), change=change)

    metrics = sheets[0].marks[BASELINE].scores
    scores = {who: {metric: score(who, metric) for metric in metrics} for who in contenders}
    return Group(name=name, scenes=len(scenes), shots=len(sheets), scores=scores)
