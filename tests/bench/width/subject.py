"""What the operations ask about: an agent's latest line, with its step and session."""

from __future__ import annotations

import random
import subprocess
from pathlib import Path

from scratch import Scratch

from width.agent import Agent


class Subject:
    def __init__(self, scratch: Scratch, rng: random.Random, file: Path) -> None:
        self.scratch, self.file, self.name = scratch, file, str(file.relative_to(scratch.work))
        self.other_session = "".join(one["session"] for one in scratch.call("sessions")["sessions"][:1])
        self.agent = Agent(scratch, rng, spawn=True)
        self.session = self.agent.session
        self.agent.ask()
        self.agent.read(file)
        self.earlier = self.agent.call_id
        self.line, self.step = 1, ""

    def aim(self) -> None:
        """At what the agent has just written."""
        text = self.file.read_text()
        self.line = text.count("\n", 0, text.index(self.agent.written)) + 1
        why = self.scratch.call("why", path=str(self.file), line=self.line)
        if why["tool_call_id"] != self.agent.call_id:
            raise RuntimeError(f"{self.name}:{self.line} was not given to the call that wrote it")
        self.step = why["step"]

    def rgt(self, *words: str, stdin: str = "", may_fail: bool = False) -> None:
        command = [str(self.scratch.binaries / "rgt"), *words]
        work, env, quiet, kept = self.scratch.work, self.scratch.env, subprocess.DEVNULL, subprocess.PIPE
        done = subprocess.run(command, cwd=work, env=env, input=stdin.encode(), stdout=quiet, stderr=kept, check=False)
        if done.returncode and not may_fail:
            raise RuntimeError(f"rgt {' '.join(words)}: {done.stderr.decode()}")

    def rpc(self, method: str, **params: object) -> None:
        """The answer is read and not parsed."""
        answer = self.scratch.exchange(method, **params)
        if b'"result"' not in answer[:50]:
            raise RuntimeError(f"{method}: {answer[:500]!r}")
