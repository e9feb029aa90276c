"""A journal of finished work, from which a killed run resumes."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from ....select.scores import Subset
from ...files.output import writing
from ...runtime.errors import blamed_on, warn


class Checkpoint:
    """Lines of JSON: a digest of the settings, then [kind, subset, value] for each score.

    A journal from other settings is started afresh. A line that a kill cut short is dropped.
    """

    def __init__(self, path: Path, settings: Any) -> None:
        self.path = path
        self.known: dict[str, dict[Subset, float]] = defaultdict(dict)
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest() + "\n"
        lines = path.read_text("ascii", "replace").splitlines(True) if path.exists() else [digest]
        if lines[:1] != [digest]:
            warn(f"{path} is from other settings, so the search starts afresh.")
            lines = [digest]
        with writing(path, at_once=True) as stream:
            stream.writelines([digest, *filter(self._learn, lines[1:])])

    def _learn(self, line: str) -> bool:
        try:
            kind, subset, value = json.loads(line if line.endswith("\n") else "")
            self.known[kind][tuple(subset)] = float(value)
        except TypeError, ValueError:
            return False
        return True

    def record(self, kind: str, subset: Subset, value: float) -> None:
        with blamed_on(self.path), self.path.open("a", encoding="ascii") as stream:
            stream.write(json.dumps([kind, subset, value]) + "\n")
