"""The soft sensor under scikit-learn's conventions. It runs without scikit-learn."""

import sys
import warnings
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from ...learn.arrays import Floats
from ..files.plant.time_columns import NO_TIME
from ..files.tags import match_tags
from ..runtime.errors import InputError, suggestion
from ..sensor.history import LEAST_RESULTS
from .sensor import fit_sensor
from .tables import Table, is_pandas


class InvalidInput(InputError, ValueError):
    """scikit-learn's tools expect bad input to raise a ValueError."""


class NotFittedError(InvalidInput, AttributeError):
    """Raised where scikit-learn's own is not loaded."""


def _theirs(name: str, otherwise: type) -> Any:
    """A class of sklearn.exceptions. A caller who could catch it has imported it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


@dataclass(eq=False, repr=False)
class SoftSensorRegressor:
    """The parameters are the options of `sensor fit`.

    The rows of X are a time series: oldest first and one step apart, or else under a DatetimeIndex.
    NaN is no reading, in y as well. An array's columns are called x0, x1, ….

    sensor_            the fitted `SoftSensor`
    n_features_in_     the number of columns of X
    feature_names_in_  their names, if X was a frame and they are all strings
    """

    recipe: str = "default"
    selector: str = "hybrid"
    learner: str | None = None
    include: Any = None
    exclude: Any = None
    max_delay: int | None = None
    lab_delay: int = 1
    rules: int | None = None
    cp_rule: str = "falling"
    step: Any = None
    missing: Any = None
    batch: str | None = None
    seed: int = 0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - (known := self.get_params()):
            raise InvalidInput(f"Invalid parameter {name}. {suggestion(name, known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        values = ((part, repr(getattr(self, part.name))) for part in fields(self))
        changed = [f"{part.name}={text}" for part, text in values if text != repr(part.default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def fit(self, X: Table, y: ArrayLike) -> Self:
        X = _checked(X)
        if len(X) < LEAST_RESULTS:
            raise InvalidInput(f"X has {len(X)} sample(s). Give at least {LEAST_RESULTS} rows.")
        names = list(map(str, X.columns if is_pandas(X) else _numbered(X.shape[1])))
        own = getattr(y, "name", None)
        choices = [own] * isinstance(own, str) + ["y", "target", "the regressor's target"]
        target = next(str(name) for name in choices if match_tags([str(name)], names) == [None])
        table = _named(X, names)
        table[target] = _results(y, X)
        try:
            self.sensor_ = fit_sensor(
                table, target, time=None if is_pandas(X) else NO_TIME, **self.get_params()
            )
        except InputError as error:
            raise InvalidInput(str(error)) from None
        self._names, self.n_features_in_ = names, len(names)
        vars(self).pop("feature_names_in_", None)
        if _has_names(X):
            self.feature_names_in_ = np.array(names, object)
        return self

    def predict(self, X: Table) -> Floats:
        """The estimates (N,), from X alone. Before any input is seen, it is the target's centre."""
        self._check_fitted()
        X = _checked(X)
        if _has_names(X) and hasattr(self, "feature_names_in_") and list(X.columns) != self._names:
            raise InvalidInput(_mismatch(self._names, list(X.columns)))
        if X.shape[1] != self.n_features_in_:
            raise InvalidInput(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input."
            )
        try:
            estimates = np.array(self.sensor_.predict(_named(X, self._names))["estimate"])
        except InputError as error:
            raise InvalidInput(str(error)) from None
        return np.where(np.isnan(estimates), self.sensor_.model.sensor.target.centre, estimates)

    def score(self, X: Table, y: ArrayLike) -> float:
        """R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)², over the rows that have a y."""
        estimates, results = self.predict(X), _results(y, _checked(X))
        known = np.isfinite(results)
        error, spread = np.mean((results - estimates)[known] ** 2), np.var(results[known])
        return float(1 - error / spread if spread else error == 0)

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """Which columns of X are inputs: a mask, or their positions."""
        self._check_fitted()
        model = self.sensor_.model
        used = match_tags(model.reading.labels(model.tags).columns, self._names)
        mask = np.array([k in used for k in range(self.n_features_in_)])
        return np.flatnonzero(mask) if indices else mask

    def _check_fitted(self) -> None:
        if not hasattr(self, "sensor_"):
            raise _theirs("NotFittedError", NotFittedError)(
                f"{self} is not fitted. Call fit first."
            )

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this."""
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(allow_nan=True),
        )


# Where a message below reads oddly, it has the words that scikit-learn's checks look for.


def _numbers(values: Any) -> Floats:
    if issparse(values):
        raise InvalidInput("sparse input is not supported. Give a dense array.")
    if np.iscomplexobj(array := np.asarray(values)):
        raise InvalidInput("Complex data not supported. Give real numbers.")
    return array.astype(float)


def _checked(X: Table) -> Any:
    """A frame as it is, and anything else as an array (N, K)."""
    X = X if is_pandas(X) else _numbers(X)
    if X.ndim != 2:
        raise InvalidInput(f"X has the shape {X.shape}. Reshape your data to rows and columns.")
    if not X.shape[1]:
        raise InvalidInput(
            f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
        )
    return X


def _results(y: Any, X: Any) -> Floats:
    if y is None:
        raise InvalidInput("a soft sensor requires y to be passed, but the target y is None.")
    if _is_reordered(y, X):
        raise InvalidInput("y has the times of X in another order. Sort them alike.")
    results, rows = _numbers(y), len(X)
    if results.shape == (rows, 1):
        text = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(text, _theirs("DataConversionWarning", UserWarning), stacklevel=3)
    elif results.shape != (rows,):
        raise InvalidInput(
            f"y has the shape {results.shape}. Give a value for each of {rows} rows."
        )
    return results.ravel()


def _is_reordered(y: Any, X: Any) -> bool:
    """X and y are paired by position, which would then pair the wrong times."""
    ours, theirs = getattr(X, "index", None), getattr(y, "index", None)
    if not (is_pandas(ours, "DatetimeIndex") and is_pandas(theirs, "DatetimeIndex")):
        return False
    return not X.index.equals(y.index) and X.index.sort_values().equals(y.index.sort_values())


def _numbered(count: int) -> list[str]:
    return [f"x{k}" for k in range(count)]


def _has_names(X: Any) -> bool:
    return is_pandas(X) and all(isinstance(name, str) for name in X.columns)


def _named(X: Any, names: list[str]) -> Table:
    return X.set_axis(names, axis=1) if is_pandas(X) else dict(zip(names, X.T, strict=True))


def _mismatch(fitted: list[str], given: list[str]) -> str:
    lines = []
    for what, names in (
        ("unseen at fit time", set(given) - set(fitted)),
        ("seen at fit time, yet now missing", set(fitted) - set(given)),
    ):
        lines += [f"Feature names {what}:"] * bool(names) + [f"- {name}" for name in sorted(names)]
    lines = lines or ["Feature names must be in the same order as they were in fit."]
    return "\n".join(
        ["The feature names should match those that were passed during fit.", *lines, ""]
    )
