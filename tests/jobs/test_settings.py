import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from glowhdr_jobs.settings import ServiceSettings

PAGE = Path(__file__).parents[2] / "docs/settings.md"


def test_the_docs_give_every_setting_with_its_default():
    documented = dict(re.findall(r"^\| `GLOWHDR_(\w+)` \| `?([^`|]+)", PAGE.read_text(), re.M))
    assert {name.lower() for name in documented} == ServiceSettings.model_fields.keys()
    for name, field in ServiceSettings.model_fields.items():
        if isinstance(field.default, int | float | str):
            assert documented[name.upper()] == str(field.default).lower()


def test_origins_are_a_list_of_whole_origins(monkeypatch):
    monkeypatch.setenv("GLOWHDR_CORS_ORIGINS", "https://A.example.com/, http://localhost:3000")
    assert ServiceSettings().cors_origins == ("https://a.example.com", "http://localhost:3000")
    monkeypatch.setenv("GLOWHDR_CORS_ORIGINS", "*")
    with pytest.raises(ValidationError, match="whole origins"):
        ServiceSettings()
