"""What a second core gives `train` and `select`, locally and through a Dask cluster."""

import os
from unittest.mock import patch

from distributed import LocalCluster

from .probes import example
from .report import figure, heading
from .timing import run_command


def main() -> None:
    for shape in "rod", "tee":
        probe = example(shape)
        for command, result in ("train", "m.json"), ("select", "designs"):
            heading(f"{command} on the {shape}")
            # Each run has an output of its own, or select would resume the run before.
            one, two = (
                run_command(
                    command, probe, "-o", probe.with_name(f"{shape}{jobs}{result}"), jobs=jobs
                )
                for jobs in (1, 2)
            )
            figure("one core", one.seconds, "s")
            figure("  peak memory", one.megabytes, "MB")
            figure("speed-up on two", one.seconds / two.seconds, least=1.5)
            if shape == "tee":
                options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
                with patch.dict(os.environ):  # Dask's settings are for its workers alone.
                    cluster = LocalCluster(host="127.0.0.1", **options)
                with cluster:
                    remote = "-o", probe.with_name(result), "--scheduler", cluster.scheduler_address
                    run = run_command(command, probe, *remote)
                figure("speed-up on two Dask workers", one.seconds / run.seconds, least=1)
