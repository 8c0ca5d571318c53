import os

import pytest
from hypothesis import HealthCheck, settings

from kith import Node
from tests.homes import Home

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test may reach the developer's own home."""
    monkeypatch.setenv("KITH_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def homes(tmp_path):
    made = []

    def make(name, **options):
        made.append(Home(tmp_path / "homes" / name, name.rstrip("0123456789"), **options))
        return made[-1]

    yield make
    for home in made:
        home.close()


@pytest.fixture
def home(homes):
    """With no model, which most behaviour does not need."""
    return homes("ada")


@pytest.fixture
def node(home):
    return home.node


@pytest.fixture
def hybrid(tmp_path):
    """With default settings, and so the real model."""
    with Node(tmp_path / "hybrid") as node:
        yield node


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"
