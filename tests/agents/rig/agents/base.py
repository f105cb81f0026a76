"""What every agent driver has in common."""

from __future__ import annotations

import json
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..recorder import hook
from ..scenario import Call, Reply
from ..wire import Json, Message, ToolUse

DUMMY_KEY = "not-a-real-key"
DEFAULT_MODEL = "claude-sonnet-4-5"


@dataclass(frozen=True)
class Setup:
    bin_dir: Path
    workspace: Path
    cwd: Path
    home: Path
    log: Path
    env: dict[str, str]
    model: str | None
    trust: bool
    denied_commands: list[str]


class Agent(ABC):
    """Plays the person in front of one agent, and words tool calls the way its model would."""

    cannot_play: ClassVar[dict[str, str]] = {}
    """The scenarios that need something which this agent lacks, each with the reason."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.session_id: str | None = None
        self.environment = setup.env

    @abstractmethod
    def tool_use(self, call: Call) -> ToolUse: ...

    def translate(self, reply: Reply, offered_tools: set[str]) -> list[Message]:
        """Turns a scripted reply into one or more model responses."""
        return [Message(reply.thinking, reply.text, tuple(self.tool_use(call) for call in reply.calls))]

    @abstractmethod
    def install_recorder(self, spool: Path, in_project: bool) -> None:
        """Has every hook event append a record to the spool file."""

    @abstractmethod
    def start(self, model_url: str, resume: str | None, fork: bool) -> None: ...

    @abstractmethod
    def submit(self, prompt: str) -> None: ...

    def poll(self) -> None:
        """Answers a permission prompt that is waiting, if the driver has to look for those."""

    @abstractmethod
    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None: ...

    @abstractmethod
    def interrupt(self) -> None: ...

    @abstractmethod
    def compact(self) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """Quits the agent. Does nothing if it is not running."""

    @abstractmethod
    def transcripts(self) -> dict[str, str]:
        """Maps paths relative to the home folder to the text that the agent keeps there."""

    def absolute(self, path: str) -> str:
        return str(self.setup.workspace / path)

    def is_denied(self, permission_request: Json) -> bool:
        text = json.dumps(permission_request)
        return any(json.dumps(command)[1:-1] in text for command in self.setup.denied_commands)

    def config_root(self, in_project: bool) -> Path:
        return self.setup.workspace if in_project else self.setup.home

    def recorder_command(self, spool: Path, event: str) -> str:
        return shlex.join([sys.executable, "-ISB", hook.__file__, str(spool), str(self.setup.workspace), event])

    def add_recorder_hooks(self, settings: Path, events: list[str], spool: Path) -> None:
        """Writes the hook settings that Claude Code, Codex and Gemini CLI all accept."""
        hooks = {
            event: [{"hooks": [{"type": "command", "command": self.recorder_command(spool, event)}]}]
            for event in events
        }
        merge_json(settings, {"hooks": hooks})

    def read_home_files(self, *patterns: str) -> dict[str, str]:
        home = self.setup.home
        paths = sorted(path for pattern in patterns for path in home.glob(pattern) if path.is_file())
        return {str(path.relative_to(home)): path.read_text() for path in paths}


def merge_json(path: Path, additions: Json) -> None:
    """Adds settings to a JSON file and keeps those already in it."""
    current = json.loads(path.read_text()) if path.exists() else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(_merged(current, additions), indent=2) + "\n")


def _merged(current: Json, additions: Json) -> Json:
    result = dict(current)
    for key, value in additions.items():
        old = result.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            result[key] = _merged(old, value)
        elif isinstance(old, list) and isinstance(value, list):
            result[key] = old + [item for item in value if item not in old]
        else:
            result[key] = value
    return result
