"""Settings and fixtures for all tests."""

import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the program runs; must precede NumPy's import

import pytest
from hypothesis import settings

from bedlevel.select.scores import Scores

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data. Tests that need it are skipped without it, but never in CI."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the data in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def searches_end():
    """A search that circles among subsets which it has already scored fails, and does not hang."""
    best = Scores.best

    def counted(self, subsets):
        self.asked = getattr(self, "asked", 0) + 1
        assert self.asked < 5000, "the search does not end"
        return best(self, subsets)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scores, "best", counted)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow tests run only in CI. Tests that share a costly fixture run in the same process."""
    for item in items:
        full_size = "trained" in item.fixturenames
        small_rod = {"probe", "model"} <= set(item.fixturenames)  # A sensor's `model` has no probe.
        group = "trained" if full_size else "small_rod" if small_rod else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
        if (full_size or item.get_closest_marker("slow")) and not os.environ.get("CI"):
            item.add_marker(pytest.mark.skip(reason="slow; CI=true make test runs it"))
