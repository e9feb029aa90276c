"""The probe's recipes, under the names that --recipe takes."""

from collections.abc import Callable
from dataclasses import dataclass

from ..probe import training
from ..probe.description import Probe
from ..probe.model import Trained
from ..probe.networks import Labelled
from ..probe.selection import Study, StudyOptions
from ..probe.study import default_study
from ..runtime.workers import Workers
from . import probe as paper


@dataclass(frozen=True)
class ProbeRecipe:
    train: Callable[[Probe, int, Workers], Trained]
    train_on_data: Callable[[Probe, Labelled, int, Workers], Trained]
    study: Callable[[Probe, StudyOptions, Workers], Study]
    search: str


RECIPES = {
    "default": ProbeRecipe(training.train, training.train_on_data, default_study, "sbfs"),
    "paper": ProbeRecipe(paper.train, paper.train_on_data, paper.study, paper.SEARCHES[0].__name__),
}
