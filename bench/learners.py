"""The peers' trainers. Each starts from the given network, and reports it after every step."""

from collections.abc import Callable
from typing import Any
from warnings import catch_warnings

import numpy as np
import torch
import torch_levenberg_marquardt as tlm
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from bedlevel.learn.arrays import Floats
from bedlevel.learn.mlp import Network, Samples

LBFGS_STEPS = 3000
MARQUARDT_STEPS = 50

Observer = Callable[[Network], None]
Trainer = Callable[[Network, Samples, Observer], None]

torch.set_num_threads(1)


def sklearn_lbfgs(start: Network, training: Samples, observe: Observer) -> None:
    layers = iter([start.hidden, start.output])

    class Observed(MLPRegressor):
        """scikit-learn has no public way to set the first weights, or to watch L-BFGS."""

        def _init_coef(self, *_: Any) -> tuple[Floats, Floats]:
            layer = next(layers)
            return layer[:, :-1].T.copy(), layer[:, -1].copy()

        def _loss_grad_lbfgs(self, *arguments: Any) -> Any:
            result = super()._loss_grad_lbfgs(*arguments)
            pairs = zip(self.coefs_, self.intercepts_, strict=True)
            observe(Network(*(np.column_stack([w.T, b]) for w, b in pairs)))
            return result

    model = Observed(
        hidden_layer_sizes=len(start.hidden),
        activation="tanh",
        solver="lbfgs",
        tol=0,
        max_iter=LBFGS_STEPS,
    )
    with catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(training[0], training[1].squeeze())


def torch_marquardt(start: Network, training: Samples, observe: Observer) -> None:
    """Full batch, in single precision, with its fastest linear solver and our first damping."""
    layers = []
    for matrix in start.hidden, start.output:
        layer = torch.nn.Linear(matrix.shape[1] - 1, len(matrix))
        values = torch.tensor(matrix)
        layer.load_state_dict({"weight": values[:, :-1], "bias": values[:, -1]})
        layers.append(layer)
    module = tlm.training.LevenbergMarquardtModule(
        torch.nn.Sequential(layers[0], torch.nn.Tanh(), layers[1]),
        damping_strategy=tlm.damping.StandardDampingStrategy(starting_value=0.05),
        solve_method="cholesky",
    )
    x, y = (torch.tensor(part, dtype=torch.float32) for part in training)
    for _ in range(MARQUARDT_STEPS):
        module.training_step(x, y)
        observe(Network(*(torch.column_stack([k.weight, k.bias]).detach().numpy() for k in layers)))
