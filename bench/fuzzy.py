"""ANFIS against anfis-toolbox: 16 rules of Gaussian memberships, and hybrid training.

The goal is the peer's least test error in its epochs, times MARGIN.
Each side is then timed over just the epochs that it needs to reach that goal.
"""

import numpy as np
from anfis_toolbox import ANFISRegressor

from bedlevel.app.papers.sensor_experiment import BUILD_SHARE, column_plant
from bedlevel.learn.anfis import Anfis, train_anfis
from bedlevel.learn.arrays import Floats
from bedlevel.learn.hampel import hampel
from bedlevel.learn.scaling import fit_scaler
from bedlevel.select.information import equal_frequency_histogram
from bedlevel.select.ranking import hybrid

from .plants import DATA
from .report import figure, heading
from .timing import cpu_seconds

INPUTS, RULES = 4, 16
EPOCHS = 20
SIZES = {4000: EPOCHS, 40_000: 3}  # rows, and the most epochs: the peer takes seconds for each
RIDGE = 1e-6  # the peer's, which is fixed
MARGIN = 1.01


def compare(table: Floats, cut: int, most: int = EPOCHS) -> None:
    """The last column is the target. Errors are RMSE over its standard deviation after `cut`."""
    table = fit_scaler(table[:cut]).apply(table)
    (x, fresh), (y, truth) = np.split(table[:, :-1], [cut]), np.split(table[:, -1], [cut])

    def peer(epochs: int, **watched: object) -> ANFISRegressor:
        return ANFISRegressor(n_mfs=2, epochs=epochs).fit(x, y, **watched)

    def ours(epochs: int) -> Anfis:
        return train_anfis(x, y, RULES, epochs, RIDGE)

    def error(epochs: int) -> float:
        return float(np.sqrt(np.mean((ours(epochs).predict(fresh) - truth) ** 2)) / truth.std())

    history = peer(most, validation_data=(fresh, truth)).training_history_
    curve = np.sqrt(history["val"]) / truth.std()
    goal = MARGIN * curve.min()
    figure(f"the peer's least error in {most} epochs", curve.min())
    figure(f"our error after {most} epochs", error(most))
    needed = int(np.argmax(curve <= goal)) + 1
    peer_seconds, _ = cpu_seconds(lambda: peer(needed), 3)
    figure(f"anfis-toolbox to the goal, at epoch {needed}", 1000 * peer_seconds, "ms")
    epochs = next((epochs for epochs in range(most + 1) if error(epochs) <= goal), None)
    seconds = np.inf if epochs is None else cpu_seconds(lambda: ours(epochs), 3)[0]
    figure(f"bedlevel to the goal, at epoch {epochs}", 1000 * seconds, "ms")
    figure("speed-up", peer_seconds / seconds, least=2)
    figure(
        "speed-up of one whole epoch", peer_seconds / needed / cpu_seconds(lambda: ours(1), 3)[0]
    )


def main() -> None:
    if (path := DATA / "mackey_glass" / "data.csv").exists():
        heading("Mackey–Glass, 500 rows to train and 500 to test")
        compare(np.loadtxt(path, delimiter=",", skiprows=1), 500)
    for rows, most in SIZES.items():
        plant, truth = column_plant(rows, seed=0)
        heading(f"The simulated column, {rows:,} filtered rows of the hybrid's first {INPUTS} tags")
        table = np.array([hampel(tag)[0] for tag in (*plant.values.T, plant.target)]).T
        cut = int(BUILD_SHARE * rows)
        offers = hybrid(table[:cut, :-1], table[:cut, -1], equal_frequency_histogram)
        tags = np.fromiter(offers, int, INPUTS)
        table[cut:, -1] = truth[cut:]
        compare(table[:, [*tags, -1]], cut, most)
