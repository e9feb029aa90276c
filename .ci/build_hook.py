"""Packs bedlevel.py into the wheel as the package's __init__.py."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RootModule(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "standard":  # an editable install imports bedlevel.py where it stands
            build_data["force_include"]["bedlevel.py"] = "__init__.py"  # `sources` prefixes it
