from functools import cache

import pytest

from tests.app.program import SMALL_ROD, columns, solved, succeed, summary


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rod")


@pytest.fixture(scope="session")
def probe(folder):
    (folder / "probe.toml").write_text(SMALL_ROD)
    return folder / "probe.toml"


@pytest.fixture(scope="session")
def model(folder, probe):
    succeed("train", probe, "-o", folder / "model.json")
    return folder / "model.json"


@pytest.fixture(scope="session")
def simulated(folder, probe):
    """A file of 400 cases with their frames, which the model has not seen."""
    solved("simulate", probe, "-n", 400, "--seed", 1, "-o", folder / "simulated.csv")
    return folder / "simulated.csv"


@pytest.fixture
def known(simulated, request):
    """The first 100 of them, or as many as the parameter says, as columns."""
    count = getattr(request, "param", 100)
    return {name: values[:count] for name, values in columns(simulated.read_text()).items()}


@pytest.fixture(scope="session")
def reference(shared):
    return shared / "reference"


@pytest.fixture(scope="session")
def trained(reference, tmp_path_factory):
    @cache
    def train(shape, recipe):
        model = tmp_path_factory.mktemp(shape) / "model.json"
        probe = reference / f"{shape}.toml"
        return model, summary("train", probe, "--recipe", recipe, "-o", model, "--jobs", 2)

    return train


@pytest.fixture
def in_process(monkeypatch):
    """Calls from Python are computed here, which saves starting a process for each."""
    monkeypatch.setattr("bedlevel.app.api.calls.isolated", lambda task: task())
