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


def now() -> str:
    return datetime.now(UTC).isoformat()


class Scratch:
    """An enrolled repository, and a connection to its daemon."""

    def __init__(self, root: Path, binaries: Path) -> None:
        self.work, self.home, self.regent_home = (root / name for name in ("work", "home", "regent"))
        self.env = {"HOME": str(self.home), "REGENT_HOME": str(self.regent_home), "PATH": f"{binaries}:{os.defpath}"}
        self.work.mkdir()
        self.home.mkdir()
        self.socket = socket.socket(socket.AF_UNIX)
        self.stream = self.socket.makefile("rwb")

    def run(self, *argv: str) -> str:
        return subprocess.run(argv, cwd=self.work, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def call(self, method: str, **params: object) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"cwd": str(self.work)} | params}
        self.stream.write(json.dumps(request).encode() + b"\n")
        self.stream.flush()
        answer = json.loads(self.stream.readline())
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
            scratch.run("git", "init", "--quiet")
            scratch.run("rgt", "init", "--agent", "claude")
            scratch.socket.connect(str(scratch.regent_home / "regentd.sock"))
            yield scratch
        finally:
            scratch.run("rgt", "daemon", "stop")
