"""The soft sensor: the simulated column, fitting and prediction."""
