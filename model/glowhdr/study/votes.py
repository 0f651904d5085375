"""Votes: one line of JSON each, on the disk before it is acknowledged."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from glowhdr.study.plan import Question, Trial

Side = Literal["left", "right"]


class Vote(BaseModel, frozen=True):
    observer: str
    trial: Trial
    side: Side
    simulated: bool  # cast by a program
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def winner(self) -> str:
        return self.trial.left if self.side == "left" else self.trial.right

    @property
    def loser(self) -> str:
        return self.trial.right if self.side == "left" else self.trial.left

    @property
    def question(self) -> Question:
        return self.trial.question


def read_votes(folder: Path) -> list[Vote]:
    """An observer's first vote in a trial stands."""
    votes: dict[tuple[str, Trial], Vote] = {}
    path = _path(folder)
    for line in path.read_bytes().splitlines() if path.exists() else ():
        # A line that a crash cut off was never acknowledged, so its trial is asked again.
        with suppress(ValidationError):
            vote = Vote.model_validate_json(line)
            votes.setdefault((vote.observer, vote.trial), vote)
    return list(votes.values())


def add_vote(folder: Path, vote: Vote) -> None:
    with _path(folder).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        is_cut_off = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * is_cut_off + vote.model_dump_json().encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _path(folder: Path) -> Path:
    return folder / "votes.jsonl"
