"""Pi, kept running across prompts through its RPC mode."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from ..process import JsonLinesChild
from ..scenario import Call, Edit, Raw, Read, Shell, Subagent, Write
from ..wire import Json, ToolUse
from .base import DEFAULT_MODEL, DUMMY_KEY, Agent, merge_json

FOLDER = ".pi/agent"
EXTENSION = Path(__file__).parent.parent / "recorder/pi_extension.js"
NO_SUBAGENTS = "it has no subagents"


class Pi(Agent):
    cannot_play = {
        "subagent": NO_SUBAGENTS,
        "late-subagent": NO_SUBAGENTS,
        "denied-call": "it asks for no permission",
        "mcp": "its driver cannot call an MCP tool",
    }
    _child: JsonLinesChild | None = None
    _awaited: str | None = None

    def tool_use(self, call: Call) -> ToolUse:
        match call:
            case Read(path):
                return ToolUse("read", {"path": self.absolute(path)})
            case Write(path, content):
                return ToolUse("write", {"path": self.absolute(path), "content": content})
            case Edit(path, old, new):
                return ToolUse("edit", {"path": self.absolute(path), "edits": [{"oldText": old, "newText": new}]})
            case Shell():
                return ToolUse("bash", {"command": call.with_ampersand()})
            case Subagent():
                raise ValueError(NO_SUBAGENTS)
            case Raw(name, input):
                return ToolUse(name, input)

    def install_recorder(self, spool: Path, in_project: bool) -> None:
        folder = self.config_root(in_project) / (".pi" if in_project else FOLDER) / "extensions"
        folder.mkdir(parents=True, exist_ok=True)
        header = f"const RECORDER = {json.dumps(self.recorder_command(spool, 'event'))};\n"
        (folder / "recorder.js").write_text(header + EXTENSION.read_text())

    def start(self, model_url: str, resume: str | None, fork: bool) -> None:
        setup = self.setup
        merge_json(setup.home / FOLDER / "models.json", {"providers": {"anthropic": {"baseUrl": model_url}}})
        merge_json(setup.home / FOLDER / "settings.json", {"compaction": {"keepRecentTokens": 1}})
        self.environment = {"ANTHROPIC_API_KEY": DUMMY_KEY, "PI_OFFLINE": "1", **setup.env}
        argv = [str(setup.bin_dir / "pi"), "--mode", "rpc", "--model", f"anthropic/{setup.model or DEFAULT_MODEL}"]
        argv += ["--fork" if fork else "--session", resume] if resume else []
        self._child = JsonLinesChild(argv, setup.cwd, self.environment, setup.log, self._on_message)
        self._command("get_state")

    def submit(self, prompt: str) -> None:
        assert self._child
        self._awaited = "agent_settled"
        self._child.send({"type": "prompt", "message": prompt})

    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None:
        assert self._child
        self._child.wait_until(lambda: not self._awaited, f"its {self._awaited}")

    def interrupt(self) -> None:
        assert self._child
        self._child.send({"type": "abort"})

    def compact(self) -> None:
        self._command("compact")

    def stop(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def transcripts(self) -> dict[str, str]:
        return self.read_home_files(f"{FOLDER}/sessions/*/*.jsonl")

    def _command(self, name: str) -> None:
        assert self._child
        self._awaited = name
        self._child.send({"type": name})
        self.wait_for_turn(lambda: True)

    def _on_message(self, message: Json) -> None:
        if message.get("command") == "get_state":
            self.session_id = message["data"]["sessionId"]
        if message.get("command", message["type"]) == self._awaited:
            self._awaited = None
