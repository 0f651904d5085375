"""A training run: its budget, its exams and its files."""

import json
import math
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Protocol

import torch

from glowhdr.errors import OptionError
from glowhdr.files import write_whole
from glowhdr.networks.load import save_generator
from glowhdr.training.checkpoint import load_checkpoint, read_standing, save_checkpoint
from glowhdr.training.learner import Learner
from glowhdr.training.pictures import Pictures, Shelf
from glowhdr.training.plan import Plan, Standing
from glowhdr.training.sheets import contact_sheet
from glowhdr.training.team import Team, join_team

CHECKPOINT_SECONDS = 60
EXAMS = 20  # in a run, unless they would take more than a fifth of its time
EXAM_SECONDS = 600  # and at least this often


class Watcher(Protocol):
    """Follows a run. Only the leading process's is told anything."""

    def tell(self, news: str) -> None: ...

    def stepped(self, standing: Standing, progress: float, figures: dict[str, float]) -> None: ...


class Nobody:
    def tell(self, news: str) -> None:
        pass

    def stepped(self, standing: Standing, progress: float, figures: dict[str, float]) -> None:
        pass


def train(
    plan: Plan, watcher: Watcher | None = None, interrupted: Callable[[], bool] = lambda: False
) -> Standing:
    """Begin or resume a run. `plan.out` holds the best weights so far from the first exam on.

    When `interrupted` says so, the run saves itself and returns early.
    """
    with join_team(plan.device) as team:
        torch.backends.cudnn.benchmark = team.device.type == "cuda"
        return Run(plan, team, watcher if watcher and team.leads else Nobody()).go(interrupted)


class Run:
    def __init__(self, plan: Plan, team: Team, watcher: Watcher) -> None:
        self.plan, self.team, self.watcher = plan, team, watcher
        self.checkpoint = plan.folder / "checkpoint.safetensors"
        self.setup = asdict(plan.recipe) | {
            "start": plan.start and plan.start.stem,
            "hdr": plan.hdr and plan.hdr.resolve().name,
        }
        resuming = self.checkpoint.exists() and not plan.overwrite
        if plan.out.exists() and not (resuming or plan.overwrite):
            raise OptionError(f"{plan.out} exists. To replace it, add --overwrite.")
        if plan.start and plan.start.resolve() == plan.out.resolve():
            raise OptionError("The prior to start from can't also be the one to write.")
        self.standing = read_standing(self.checkpoint, self.setup) if resuming else Standing()
        self.learner = Learner(plan, team)
        if resuming:
            load_checkpoint(self.checkpoint, self.learner.parts)
            watcher.tell(f"Resuming at step {self.standing.step}.")
        if self.standing.exam_version != (version := self.learner.lesson.exam_version):
            self.standing.best_error, self.standing.exam_version = None, version
        self.shelf = Shelf(plan.folder / "pictures", self.learner.side)
        team.agree(0)  # everyone has seen the files as they were
        if team.leads:
            self.shelf.stock(plan.photos, plan.hdr, watcher.tell)
            if not resuming:
                shutil.rmtree(plan.folder / "sheets", ignore_errors=True)
                (plan.folder / "log.jsonl").write_text("")
                self._save()
            if not plan.out.exists():
                self.standing.best_error = None
        team.agree(0)
        self.exam_seconds = 0.0

    def go(self, interrupted: Callable[[], bool]) -> Standing:
        plan, standing = self.plan, self.standing
        training, held_out = self.shelf.split()
        self.watcher.tell(
            f"Training on {sum(map(len, training))} pictures, with {sum(map(len, held_out))} held "
            f"out, on {self.team.size} x {self.team.device.type}."
        )
        began = time.monotonic() - standing.seconds
        if standing.best_error is None:
            self._examine(held_out)  # so that what is kept is never worse than the start
        progress = examined = plan.progress(standing.step, standing.seconds)
        examined_at = saved_at = time.monotonic()
        stop = 0.0
        while progress < 1 and not stop:
            figures = self.learner.learn(training, standing.step, progress)
            standing.step += 1
            standing.seconds, stop = self.team.agree(time.monotonic() - began, interrupted())
            progress = plan.progress(standing.step, standing.seconds)
            waited = time.monotonic() - examined_at
            due = progress - examined >= 1 / EXAMS or waited > EXAM_SECONDS
            if progress == 1 or (due and waited > 4 * self.exam_seconds and not stop):
                self._examine(held_out)
                examined, examined_at = progress, time.monotonic()
            elif stop or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                self._save()
                saved_at = time.monotonic()
            self.watcher.stepped(standing, progress, figures)
        if progress == 1 and self.team.leads:
            shutil.rmtree(self.shelf.folder, ignore_errors=True)
        return standing

    def _examine(self, held_out: Pictures) -> None:
        if not self.team.leads:
            return
        began, plan, standing = time.monotonic(), self.plan, self.standing
        error, samples = self.learner.examine(held_out)
        best = math.isfinite(error) and (standing.best_error is None or error < standing.best_error)
        if best:
            standing.best_error, standing.best_step = error, standing.step
            save_generator(self.learner.average, plan.out)
        self._save()
        sheet = plan.folder / "sheets" / f"{standing.step:07d}.jpg"
        sheet.parent.mkdir(exist_ok=True)
        write_whole(sheet, contact_sheet(samples))
        with (plan.folder / "log.jsonl").open("a") as log:
            entry = {"step": standing.step, "seconds": round(standing.seconds, 1), "error": error}
            print(json.dumps(entry), file=log)
        self.watcher.tell(f"Step {standing.step}: held-out error {error:.4f}{', kept' * best}.")
        self.exam_seconds = time.monotonic() - began

    def _save(self) -> None:
        if self.team.leads:
            save_checkpoint(self.checkpoint, self.learner.parts, self.standing, self.setup)
