"""Installs agents from their makers' npm packages."""

from __future__ import annotations

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .process import RigError

RIG = Path(__file__).resolve().parents[1]
TARGET = RIG.parents[1] / "target"
DEFAULT_FOLDER = TARGET / "agents"
PINS: dict[str, str] = json.loads((RIG / "pins.json").read_text())


@dataclass(frozen=True)
class Release:
    agent: str
    package: str
    version: str

    @staticmethod
    def named(text: str) -> Release:
        """Reads `AGENT`, which means the pinned version, or `AGENT@VERSION`."""
        agent, _, version = text.partition("@")
        if agent not in PINS:
            raise argparse.ArgumentTypeError(f"the rig cannot run {agent!r}; choose from {', '.join(PINS)}")
        package, _, pinned = PINS[agent].rpartition("@")
        return Release(agent, package, version or pinned)

    def version_in(self, folder: Path) -> str | None:
        manifest = folder / "node_modules" / self.package / "package.json"
        return str(json.loads(manifest.read_text())["version"]) if manifest.exists() else None


def install(releases: list[Release], folder: Path) -> None:
    """Leaves the folder untouched if it has these versions already."""
    wanted = [f"{each.package}@{each.version}" for each in releases if each.version_in(folder) != each.version]
    if not wanted:
        return
    folder.mkdir(parents=True, exist_ok=True)
    options = ["--prefix", str(folder), "--save-exact", "--no-audit", "--no-fund", "--no-package-lock"]
    try:
        subprocess.run(["npm", "install", *options, *wanted], check=True, stdout=2)
    except (OSError, subprocess.CalledProcessError) as error:
        raise RigError(f"npm could not install {' '.join(wanted)}: {error}") from error
