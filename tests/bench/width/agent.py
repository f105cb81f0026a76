"""A scripted Claude Code, whose code and prose are drawn from Python's standard library."""

from __future__ import annotations

import functools
import json
import random
import re
import subprocess
import sysconfig
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from scratch import Scratch, now

CALLS_PER_TURN = 10
TURNS_PER_SESSION = 5


@functools.cache
def sources() -> dict[str, str]:
    root = Path(sysconfig.get_path("stdlib"))
    files = sorted(file for pattern in ("*.py", "*/*.py") for file in root.glob(pattern) if "test" not in str(file))
    texts = {str(file.relative_to(root)): file.read_text(errors="replace") for file in files}
    return {name: text for name, text in texts.items() if text.count("\n") > 50 and "encodings" not in name}


@functools.cache
def code_lines() -> list[str]:
    return [line for text in sources().values() for line in text.splitlines(keepends=True)]


@functools.cache
def words() -> list[str]:
    return [word for line in code_lines() if "# " in line for word in re.findall("[a-z]+", line.partition("# ")[2])]


class Agent:
    """One session. Its events go over the socket, or with `spawn` through `rgt-send`, as a real agent's do."""

    def __init__(self, scratch: Scratch, rng: random.Random, spawn: bool = False) -> None:
        self.scratch, self.random, self.spawn = scratch, rng, spawn
        self.session = str(uuid.UUID(int=rng.getrandbits(128)))
        self.transcript = scratch.home / "transcripts" / f"{self.session}.jsonl"
        self.transcript.parent.mkdir(exist_ok=True)
        self.turn = self.prompt = self.call_id = self.written = ""
        # Milliseconds that the last call waited for its hooks.
        self.blocked = 0.0
        self.fire("SessionStart", source="startup")

    def prose(self, count: int) -> str:
        start = self.random.randrange(len(words()) - count)
        return " ".join(words()[start : start + count])

    def code(self, count: int) -> str:
        """Real lines, of which the first is made unique."""
        start = self.random.randrange(len(code_lines()) - count)
        unique = f"value_{self.random.getrandbits(40):x} = {self.prose(3).replace(' ', '_')}()\n"
        return unique + "".join(code_lines()[start : start + count - 1])

    def fire(self, event: str, **fields: object) -> None:
        fields |= {"session_id": self.session, "transcript_path": str(self.transcript), "prompt_id": self.turn}
        if not self.spawn:
            return self.scratch.hook(event, **fields)
        payload = json.dumps({"hook_event_name": event, "cwd": str(self.scratch.work)} | fields).encode()
        started = time.perf_counter()
        subprocess.run([self.scratch.binaries / "rgt-send", "claude"], input=payload, env=self.scratch.env, check=True)
        self.blocked += (time.perf_counter() - started) * 1000

    def row(self, role: str, *blocks: dict[str, object]) -> None:
        message: dict[str, object] = {"role": role, "content": blocks}
        if role == "assistant":
            usage = {"input_tokens": self.random.randrange(9000), "output_tokens": self.random.randrange(900)}
            message |= {"id": f"msg_{uuid.uuid4().hex}", "model": "claude-opus-5", "usage": usage}
        row = {"type": role, "uuid": str(uuid.uuid4()), "timestamp": now(), "message": message}
        place = {"sessionId": self.session, "cwd": str(self.scratch.work), "promptId": self.turn}
        with self.transcript.open("a") as file:
            file.write(json.dumps(row | place) + "\n")

    def ask(self) -> None:
        self.turn, self.prompt = str(uuid.uuid4()), self.prose(self.random.randint(5, 60))
        self.fire("UserPromptSubmit", prompt=self.prompt)
        self.row("user", {"type": "text", "text": self.prompt})

    def stop(self) -> None:
        self.row("assistant", {"type": "text", "text": self.prose(80)})
        self.fire("Stop")

    def call(self, tool: str, arguments: dict[str, object], act: Callable[[], object], **response: object) -> float:
        """Returns the milliseconds for which the hooks held the call up."""
        self.call_id, self.blocked = f"toolu_{uuid.uuid4().hex}", 0
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": self.call_id}
        use: dict[str, object] = {"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments}
        self.row("assistant", {"type": "thinking", "thinking": self.prose(30)}, use)
        self.fire("PreToolUse", **fields)
        result = act()
        output = result if isinstance(result, str) else "Done."
        self.fire("PostToolUse", tool_response=response or {"stdout": output}, **fields)
        self.row("user", {"type": "tool_result", "tool_use_id": self.call_id, "content": output})
        return self.blocked

    def replace(self, file: Path, old: str, new: str) -> float:
        before, self.written = file.read_text(), new
        arguments: dict[str, object] = {"file_path": str(file), "old_string": old, "new_string": new}
        return self.call("Edit", arguments, lambda: file.write_text(before.replace(old, new, 1)), originalFile=before)

    def edit(self, file: Path) -> float:
        """Replaces a few lines by a few others."""
        lines = file.read_text().splitlines(keepends=True)
        start = self.random.randrange(len(lines) - 8)
        old = "".join(lines[start : start + 6])
        return self.replace(file, old, self.code(self.random.randint(2, 7)) + "".join(lines[start + 4 : start + 6]))

    def read(self, file: Path) -> float:
        return self.call("Read", {"file_path": str(file)}, lambda: file.read_text()[:4000])

    def shell(self, command: str, act: Callable[[], object] | None = None) -> float:
        """Runs the command, or `act` in its place."""
        return self.call("Bash", {"command": command}, act or (lambda: self.scratch.run("sh", "-c", command)))

    def work(self, files: list[Path]) -> None:
        """One turn: four reads, three edits and three commands, on average."""
        self.ask()
        for _ in range(CALLS_PER_TURN):
            file, choice = self.random.choice(files), self.random.random()
            if choice < 0.4:
                self.read(file)
            elif choice < 0.7:
                self.edit(file)
            else:
                command = self.random.choice(["pytest -q", "grep -n TODO", "git diff --stat --"])
                self.shell(f"{command} {file.relative_to(self.scratch.work)}", lambda: self.prose(60))
        self.stop()


def commit(scratch: Scratch, message: str) -> None:
    scratch.run("git", "add", "--all")
    scratch.run("git", "commit", "--quiet", "--allow-empty", "--message", message)


def live(scratch: Scratch, rng: random.Random, sessions: int) -> None:
    """Sessions of fifty steps on five files, each followed by a person's edit and a commit."""
    files = sorted(scratch.work.rglob("*.py"))
    for number in range(sessions):
        # Some files are worked on far more than others.
        agent, chosen = Agent(scratch, rng), [files[int(len(files) * rng.random() ** 3)] for _ in range(5)]
        for _ in range(TURNS_PER_SESSION):
            agent.work(chosen)
        agent.fire("SessionEnd")
        with chosen[0].open("a") as file:
            file.write(agent.code(2))
        commit(scratch, f"Session {number}")
