"""bedlevel: the command-line entry point, and the root of the package."""

import os
import sys

# In a checkout this file stands beside fem/, learn/, select/ and app/. The path makes them its
# subpackages, as they are once installed, and keeps select/ apart from the standard module.
__path__ = [os.path.dirname(os.path.abspath(__file__))]

THREAD_SETTINGS = ("OPENBLAS", "OMP", "MKL")


def main() -> int:
    """Run the command line, and return its exit code."""
    # One BLAS thread in each process makes results independent of --jobs. NumPy reads these
    # settings when it is first imported.
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS})
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    from bedlevel.app.cli import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
