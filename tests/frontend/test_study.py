"""A whole study in the browser. Its votes are simulated: the test picks by measuring."""

import io
import json
import re
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

from glowhdr.hdr_files import read_hdr
from glowhdr_cli.main import main
from tests.scenes import scene_folder, write_exr
from tests.service import Command, problem

CEILINGS = {"fair": 3, "best": 1000, "poor": 1}


def study(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    """Three tools, each of which gives the truth up to a ceiling of its own."""
    scenes = scene_folder(tmp_path / "scenes")
    for name, ceiling in CEILINGS.items():
        for path in scenes.iterdir():
            write_exr(tmp_path / f"{name}/{path.stem}-10.exr", read_hdr(path).clip(0, ceiling))
    tools = [f"--results={name}={tmp_path / name}" for name in CEILINGS]
    questions = "--question=bright", "--question=glossy"
    done = study("prepare", scenes, "--out", tmp_path / "study", *tools, *questions)
    assert "9 trials" in done.output
    return tmp_path / "study"


@contextmanager
def running(folder):
    with Command(folder.parent, "study", "run", str(folder), "--port", "0") as command:
        yield re.search(r"http://\S+", command.ready_line)[0]


def vote(tab, numbers):
    def shown(place):
        source = tab[f"#{place} img"].evaluate("picture => picture.src")
        return np.asarray(Image.open(io.BytesIO(tab.page.request.get(source).body())), float)

    for number in numbers:
        expect(tab["#count"]).to_have_text(f"{number} of 9")
        side = min(("left", "right"), key=lambda s: np.abs(shown(s) - shown("middle")).mean())
        if number % 2:
            tab[f"#{side}"].dblclick()
        else:
            tab.page.keyboard.press(f"Arrow{side.title()}")


def begin(tab, name):
    tab["#name"].fill(name)
    tab["#start"].click()
    return tab


def test_simulated_votes_give_the_ranking_that_they_imply(visit, folder):
    with running(folder) as url:
        tab = begin(visit(url), "Ann <b>")
        vote(tab, range(1, 5))
        expect(tab["#count"]).to_have_text("5 of 9")
        assert tab.serious_violations() == []
    # Another day, another server.
    with running(folder) as url:
        vote(tab := begin(visit(url), " ann <b> "), range(5, 10))
        tab.page.get_by_role("link", name="Next observer").click()
        vote(begin(tab, "Bob"), range(1, 10))
        expect(tab["#end"]).to_be_visible()
        assert not re.search("|".join(CEILINGS), " ".join(tab.requests))

    findings = json.loads(study("report", folder, "--json").output)
    assert (findings["observers"], findings["votes"], findings["simulated_votes"]) == (2, 18, 18)
    bright, glossy = findings["questions"].values()
    assert bright["matrix"] == [[0, 0, 4], [4, 0, 4], [0, 0, 0]]
    assert glossy["scores"] == {"best": 4, "fair": 2, "poor": 0}
    assert (bright["consistency"], bright["agreement"]) == (1, 1)
    assert bright["agreement_test"]["significant"]
    assert bright["equality_test"]["significant"]
    report = study("report", folder).output
    assert "Simulated votes, cast by a program: 18" in report
    assert "Groups, best first: (best, fair) (fair, poor)" in report


def test_only_the_study_s_own_page_can_vote_and_only_once(folder):
    with running(folder) as url, httpx.Client(base_url=url, trust_env=False) as http:

        def put(trial=0, side="left", observer="ann", **headers):
            address, choice = f"/trials/{trial}/vote", {"side": side}
            return http.put(address, params={"observer": observer}, json=choice, headers=headers)

        assert problem(put(origin="https://example.com")) == (403, "forbidden-origin")
        assert problem(put(host="example.com")) == (403, "forbidden-host")
        assert problem(put(trial=9)) == (404, "not-found")
        assert problem(put(side="middle")) == (422, "invalid-option")
        assert problem(put(observer=" ")) == (422, "invalid-option")
        assert [put(side=side).json()["done"] for side in ("left", "right")] == [1, 1]
    (line,) = (folder / "votes.jsonl").read_text().splitlines()
    assert json.loads(line)["side"] == "left"


def test_every_question_is_asked_by_default_and_no_study_is_overwritten(tmp_path):
    scenes, out = scene_folder(tmp_path / "scenes"), tmp_path / "study"
    arguments = "prepare", scenes, "--out", out, "--method=landis", "--method=wang"
    assert "10 trials" in study(*arguments).output
    assert "Votes: 0" in study("report", out).output
    assert "may hold votes" in study(*arguments).output
    assert "two methods" in study(*arguments[:-1]).output
