"""A folder for the run's files. It is removed at the end, unless BENCH_FILES names one to keep."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

_temporary = TemporaryDirectory(prefix="bedlevel-bench-")
SCRATCH = Path(os.environ.get("BENCH_FILES", _temporary.name))
SCRATCH.mkdir(parents=True, exist_ok=True)
