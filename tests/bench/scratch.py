"""A scratch home and workspace with a daemon of their own, for the scripts in this folder."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


def now() -> str:
    return datetime.now(UTC).isoformat()


class Scratch:
    """An enrolled repository, and a connection to its daemon."""

    def __init__(self, root: Path, binaries: Path, name: str = "work") -> None:
        """Workspaces with one `root` share a daemon."""
        self.root, self.binaries = root, binaries
        self.work, self.home, self.regent_home = (root / name for name in (name, "home", "regent"))
        self.env = {"HOME": str(self.home), "REGENT_HOME": str(self.regent_home), "PATH": f"{binaries}:{os.defpath}"}
        self.work.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)

    def connect(self) -> None:
        """Again, after the daemon has been stopped."""
        self.run("rgt", "daemon", "start")
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(self.regent_home / "regentd.sock"))
        self.stream = self.socket.makefile("rwb", 1 << 20)

    def restart(self) -> None:
        self.run("rgt", "daemon", "stop")
        self.connect()

    def enrol(self) -> None:
        self.run("git", "init", "--quiet")
        self.run("rgt", "init", "--agent", "claude")
        self.connect()

    def run(self, *argv: str) -> str:
        return subprocess.run(argv, cwd=self.work, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def request(self, method: str, params: object) -> bytes:
        self.stream.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
        self.stream.flush()
        return self.stream.readline()

    def exchange(self, method: str, **params: object) -> bytes:
        return self.request(method, {"cwd": str(self.work)} | params)

    def call(self, method: str, **params: object) -> Any:
        answer = json.loads(self.exchange(method, **params))
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def hook(self, event: str, **fields: object) -> None:
        """Sends one of Claude Code's events, as `rgt-send` would."""
        payload = json.dumps({"hook_event_name": event, "cwd": str(self.work)} | fields)
        self.call("hook", id=str(uuid.uuid4()), time=now(), agent="claude", payload=payload)


@contextmanager
def enrolled(binaries: Path, tree: Path | None = None) -> Iterator[Scratch]:
    """With a `tree`, the workspace starts as a copy of that folder."""
    with tempfile.TemporaryDirectory() as root:
        scratch = Scratch(Path(root).resolve(), binaries.resolve())
        try:
            if tree:
                scratch.run("cp", "-a", f"{tree.resolve()}/.", ".")
            scratch.enrol()
            yield scratch
        finally:
            scratch.run("rgt", "daemon", "stop")
