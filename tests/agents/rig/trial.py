"""One agent and regent, in a scratch home and workspace."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .install import RIG

OFFLINE = (
    "import os, sys; from rig import isolation; isolation.leave_the_network(); os.dup2(1, 2); "
    "os.execv(sys.argv[1], sys.argv[1:])"
)


@dataclass(frozen=True)
class Trial:
    agent: str
    bin: Path
    agents_dir: Path
    workspace: Path
    home: Path

    @property
    def env(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": f"{self.bin}:{os.defpath}"}

    def run(self, *argv: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
        folder, variables = cwd or self.workspace, self.env | (env or {})
        return subprocess.run(argv, cwd=folder, env=variables, check=True, capture_output=True, text=True).stdout

    def json(self, *arguments: str, cwd: Path | None = None) -> Any:
        return json.loads(self.run("rgt", *arguments, "--json", cwd=cwd))

    def play(self, scenario: str, *more: str, workspace: Path | None = None) -> None:
        script, folder = RIG / "scenarios" / f"{scenario}.json", workspace or self.workspace
        options = (
            "--agent",
            self.agent,
            "--scenario",
            str(script),
            "--workspace",
            str(folder),
            "--home",
            str(self.home),
            *more,
        )
        self.run(
            sys.executable, RIG / "run", *options, "--agents-dir", self.agents_dir, env={"PATH": os.environ["PATH"]}
        )

    def run_agent(self, program: str, *arguments: str, cwd: Path) -> str:
        """Runs a command of the agent's that needs no model, with no network, and gives all that it printed."""
        env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(RIG), "npm_config_offline": "true"}
        return self.run(
            sys.executable,
            "-Bc",
            OFFLINE,
            self.agents_dir / "node_modules/.bin" / program,
            *arguments,
            cwd=cwd,
            env=env,
        )
