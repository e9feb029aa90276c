"""bedlevel: the command-line entry point, and the root of the package."""

import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bedlevel.app.api import *  # noqa: F403

# In a checkout this file stands beside fem/, learn/, select/ and app/. The path makes them its
# subpackages, as they are once installed, and keeps select/ apart from the standard module.
__path__ = [os.path.dirname(os.path.abspath(__file__))]

__version__ = "0.3.0"

# One BLAS thread in each process makes results independent of --jobs. NumPy reads these settings
# when it is first imported.
ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

__all__ = [  # noqa: F405
    "InputError",
    "InputWarning",
    "ProbeModel",
    "Selection",
    "SensorFeed",
    "SoftSensor",
    "SoftSensorRegressor",
    "estimate_levels",
    "example",
    "fit_sensor",
    "load_model",
    "load_sensor",
    "rank",
    "read_probe",
    "select_electrodes",
    "simulate",
    "train",
]


def __getattr__(name: str) -> object:
    """The Python interface is loaded on first use, since NumPy and SciPy are slow to import."""
    if name not in __all__:
        raise AttributeError(f"module 'bedlevel' has no attribute {name!r}", name=name)
    return getattr(import_module("bedlevel.app.api"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def _interrupted(*_: object) -> None:
    """Exit at once on Ctrl-C. Unfinished files have no name, and workers end with their parent.

    A KeyboardInterrupt could be swallowed, or become a traceback, within an import or a library.
    """
    try:
        os.write(2, b"interrupted\n")
    finally:
        os._exit(130)  # A shell reports death by SIGINT as 128 + 2.


def main() -> int:
    """Run the command line, and return its exit code."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupted)
    os.environ.update(ONE_THREAD)
    from bedlevel.app.commands.cli import run_process

    return run_process()


if __name__ == "__main__":
    sys.exit(main())
