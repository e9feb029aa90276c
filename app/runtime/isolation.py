"""A call in a fresh interpreter, which computes as the command line does.

A caller's NumPy has fixed its number of BLAS threads, on which the last digits of a model depend.
And workers that were started from a caller's script would each run that script again.
"""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from ... import ONE_THREAD
from .errors import WARNING, InputError, warn


def isolated[T](task: Callable[[], T]) -> T:
    """The task's result or its exception. Its warnings are passed on, and its progress is not.

    If the caller is killed, the task ends at its next line of progress, which finds a closed pipe.
    """
    # A checkout may have been found through a working folder that has since been left.
    root = Path(__file__).parents[2]
    found_in = [str(root)] * (root / "bedlevel.py").is_file() + [str(p) for p in sys.path if p]
    settings = {"PYTHONPATH": os.pathsep.join(found_in), "PYTHONIOENCODING": "utf-8"}
    with TemporaryDirectory() as folder:
        request, answer = Path(folder, "request"), Path(folder, "answer")
        request.write_bytes(pickle.dumps(task))
        ended = subprocess.run(
            [sys.executable, "-P", "-c", f"import {__name__} as m; m._serve()", request, answer],
            env=os.environ | ONE_THREAD | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        lines = ended.stderr.splitlines()
        for line in (line for line in lines if line.startswith(WARNING)):
            warn(line.removeprefix(WARNING))
        if ended.returncode:
            cause = f"the computation ended with code {ended.returncode}, perhaps out of memory."
            raise BrokenExecutor("\n".join([cause, *lines]))
        result: T | Exception = pickle.loads(answer.read_bytes())
    if isinstance(result, Exception):
        raise result
    return result


def _serve() -> None:
    request, answer = map(Path, sys.argv[1:])
    try:
        result = pickle.loads(request.read_bytes())()
    except (InputError, OSError) as error:
        result = error
    except Exception as error:
        error.add_note(f"In the computation:\n{traceback.format_exc()}")
        result = error
    answer.write_bytes(pickle.dumps(result))
