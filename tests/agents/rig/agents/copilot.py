"""GitHub Copilot CLI, offline with its bring-your-own-key settings. It cannot fork, so a fork is a resume."""

from __future__ import annotations

import re
from pathlib import Path

from ..scenario import Call, Edit, Raw, Read, Shell, Subagent, Write
from ..wire import ToolUse
from .acp import AcpAgent
from .base import DEFAULT_MODEL, DUMMY_KEY, merge_json

HOOK_EVENTS = """
    SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure
    SubagentStart SubagentStop Stop ErrorOccurred PreCompact Notification
""".split()
HOOK_ROW = re.compile(r'^\{"type":"hook\..*\n', re.MULTILINE)


class Copilot(AcpAgent):
    cannot_play = {"overwrite": "it has no tool that overwrites"}

    def tool_use(self, call: Call) -> ToolUse:
        match call:
            case Read(path):
                return ToolUse("view", {"path": self.absolute(path)})
            case Write(path, content):
                return ToolUse("create", {"path": self.absolute(path), "file_text": content})
            case Edit(path, old, new):
                return ToolUse("edit", {"path": self.absolute(path), "old_str": old, "new_str": new})
            case Shell(command, background):
                extra = {"mode": "async"} if background else {}
                return ToolUse("bash", {"command": command, "description": "Run a command", **extra})
            case Subagent(prompt, _, background):
                task = {"name": "helper", "description": "Delegated task", "agent_type": "general-purpose"}
                return ToolUse("task", {**task, "prompt": prompt, "mode": "background" if background else "sync"})
            case Raw(name, input):
                return ToolUse(name, input)

    def install_recorder(self, spool: Path, in_project: bool) -> None:
        folder = self.config_root(in_project) / (".github" if in_project else ".copilot")
        hooks = {event: [{"type": "command", "bash": self.recorder_command(spool, event)}] for event in HOOK_EVENTS}
        merge_json(folder / "hooks/recorder.json", {"version": 1, "hooks": hooks})

    def start(self, model_url: str, resume: str | None, fork: bool) -> None:
        setup = self.setup
        self.environment = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": model_url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": setup.model or DEFAULT_MODEL,
            **setup.env,
        }
        self.connect([str(setup.bin_dir / "copilot"), "--acp"], resume)

    def transcripts(self) -> dict[str, str]:
        """Less the rows that only log the recorder's own runs."""
        files = self.read_home_files(".copilot/session-state/*/events.jsonl")
        return {name: HOOK_ROW.sub("", text) for name, text in files.items()}
