"""Builds the light distribution from the service's own files, version and ranges, so that the two cannot differ."""

import re
import runpy
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

# The client, its adapters, and what the hook needs to translate and redact an event while the service is away.
PARTS = (
    "__init__.py py.typed client frameworks protocol local hooks agents "
    "capture/__init__.py capture/clean.py capture/redact"
).split()
DEPENDENCIES = ("filelock", "httpx", "msgspec")
EXTRAS_OF_THE_SERVICE = ("sentence-transformers", "bench", "dev")

_HERE = Path(__file__).resolve().parent
_SOURCE = _HERE if (_HERE / "PKG-INFO").exists() else _HERE.parents[1]  # an sdist holds its own copy


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        if _SOURCE == _HERE:
            return  # hatchling has read it from PKG-INFO
        service = tomllib.loads((_SOURCE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        metadata["version"] = runpy.run_path(str(_SOURCE / "memory_service" / "__init__.py"))["__version__"]
        metadata["dependencies"] = [
            one for one in service["dependencies"] if re.split(r"[^\w.-]", one)[0] in DEPENDENCIES
        ]
        metadata["optional-dependencies"] = {
            name: needs for name, needs in service["optional-dependencies"].items() if name not in EXTRAS_OF_THE_SERVICE
        }


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        paths = [f"memory_service/{part}" for part in PARTS]
        build_data["force_include"] |= {str(_SOURCE / path): path for path in paths}
