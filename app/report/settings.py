"""What a reader needs to run a command again."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..files.columns import Columns
from ..runtime.version import source_digest

UNSHOWN = ("json", "jobs", "scheduler", "summary_only", "outputs", "report", "command", "action")


def settings(args: Namespace) -> dict[str, Any]:
    """Files go by their names alone, since a page is sent to others."""

    def shown(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(shown, value))
        return value.name if isinstance(value, Path | Columns) else value

    given = {k: v for k, v in vars(args).items() if k not in UNSHOWN and v not in (None, [])}
    command = " ".join(["bedlevel", args.command, getattr(args, "action", "")]).strip()
    options = {key.replace("_", "-"): shown(value) for key, value in given.items()}
    return {"command": command, **options, "digest of the program": source_digest()[:12]}
