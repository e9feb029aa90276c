"""Probe files: TOML in, and TOML out."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....fem.mesh import Mesh
from ...files.output import check_outputs
from ...runtime.errors import InputError, located
from ..description import Probe, describe
from .meshes import read_mesh

LONGEST = 1_000_000  # characters


def read_probe(path: Path, encoding: str = "utf-8-sig", outputs: Sequence[Path] = ()) -> Probe:
    """Read and check a probe file. A mesh that it names must not be among `outputs`."""

    def load_mesh(name: str) -> Mesh:
        check_outputs(outputs, [path.parent / name])
        return read_mesh(path.parent / name)

    with located(path):
        try:
            with path.open(encoding=encoding) as file:
                text = file.read(LONGEST)
            if len(text) == LONGEST:
                raise InputError("it is too long for a probe file. See bedlevel example tee.")
            document = tomllib.loads(text)
        except UnicodeError:
            raise InputError("it is not UTF-8 text. Name its encoding with --encoding.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"it is not valid TOML: {error}. Write key = value, with a decimal point, no"
                ' units, and "straight quotes" round words.'
            ) from None
        return replace(describe(document, load_mesh), path=path)


def with_mesh(probe: Probe) -> Probe:
    """The probe, with any mesh that was left unread, as that of a design is."""
    if probe.shape is not None:
        return probe
    if not (path := probe.path):
        raise InputError("this probe comes without its mesh. Give its file.")
    return replace(describe(probe.document, lambda name: read_mesh(path.parent / name)), path=path)


def probe_text(document: dict[str, dict[str, Any]]) -> str:
    """TOML for a probe's document. JSON spells its numbers, lists and strings as TOML does."""
    blocks = []
    for name, section in document.items():
        nested = {f"{name}.{key}": v for key, v in section.items() if isinstance(v, dict)}
        lines = [
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
            for key, value in section.items()
            if not isinstance(value, dict)
        ]
        blocks += [f"[{name}]\n" + "".join(lines), probe_text(nested)]
    return "\n".join(filter(None, blocks))
