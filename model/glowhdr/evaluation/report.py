"""An evaluation as one HTML file, which loads nothing."""

import base64
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from glowhdr.evaluation.contenders import BASELINE
from glowhdr.evaluation.metrics import METRICS
from glowhdr.evaluation.pictures import EXPOSURES
from glowhdr.evaluation.scoring import Sheet
from glowhdr.evaluation.summary import Group, Summary

_MOST_STRIPS = 100  # shots; more would make a file too large to open
_BETTER, _WORSE, _UNSURE = "#0b7a55", "#c2410c", "#6b7280"


def html_report(summary: Summary, sheets: Sequence[Sheet]) -> str:
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(
        summary=summary,
        sheets=sheets[:: -(-len(sheets) // _MOST_STRIPS)],
        metrics=METRICS,
        exposures=EXPOSURES,
        plot=_plot,
        best=_best,
    )


def _best(group: Group, metric: str) -> str:
    pick = max if METRICS[metric].higher_is_better else min
    return pick(group.scores, key=lambda name: group.scores[name][metric].mean)


def _plot(group: Group) -> str:
    """Each contender's change from the untouched photo, as SVG in base 64."""
    names = [name for name in group.scores if name != BASELINE]
    figure = Figure(figsize=(2.3 * len(group.metrics), 0.9 + 0.28 * len(names)), layout="tight")
    panels = figure.subplots(1, len(group.metrics), sharey=True)
    for panel, key in zip(panels, group.metrics, strict=True):
        for row, name in enumerate(names):
            change = group.scores[name][key].change
            is_sure = change.margin is not None and abs(change.mean) > change.margin + 1e-6
            is_better = (change.mean > 0) == METRICS[key].higher_is_better
            colour = _UNSURE if not is_sure else _BETTER if is_better else _WORSE
            panel.errorbar(change.mean, row, xerr=change.margin, fmt="o", color=colour, ms=4)
        panel.axvline(0, color=_UNSURE, linewidth=0.6)
        panel.set_title(METRICS[key].title, fontsize=10)
        panel.locator_params("x", nbins=4)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    file = BytesIO()
    figure.savefig(file, format="svg")
    return base64.b64encode(file.getvalue()).decode()
