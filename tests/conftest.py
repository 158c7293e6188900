import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants in whatever modules are loaded, which varies between runs.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small study's time, so tests of other things can leave it out."""
    monkeypatch.setattr("knnlab.reports.outputs.pictures", lambda *arguments: [])


@pytest.fixture
def compiled(monkeypatch):
    """Every search runs compiled, however small."""
    monkeypatch.setattr("knnlab.knn.classic.runs_plain", lambda *shape: False)


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr("knnlab.knn.classic.runs_plain", lambda *shape: True)
