"""Gemini CLI, driven through its interactive screen: headless mode takes only one prompt."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from ..process import RigError, TerminalChild
from ..scenario import Call, Edit, Raw, Read, Reply, Shell, Subagent, Write
from ..wire import Message, ToolUse
from .base import DUMMY_KEY, Agent, merge_json

HOOK_EVENTS = """
    SessionStart SessionEnd BeforeAgent AfterAgent BeforeModel AfterModel BeforeToolSelection
    BeforeTool AfterTool PreCompress Notification
""".split()
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
CHATS = ".gemini/tmp/*/chats"
INPUT_BOX = "Type your message"
REPLY_MARK = "✦"
PERMISSION_DIALOG = "Allow once"
ESCAPE = "\x1b"
IDLE_SECONDS = 1.0


class Gemini(Agent):
    cannot_play = {"late-subagent": "it waits for its subagents"}
    _child: TerminalChild | None = None
    _cancelled = False

    def tool_use(self, call: Call) -> ToolUse:
        match call:
            case Read(path):
                return ToolUse("read_file", {"file_path": self.absolute(path)})
            case Write(path, content):
                return ToolUse("write_file", {"file_path": self.absolute(path), "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new, "instruction": "Make the change"}
                return ToolUse("replace", {"file_path": self.absolute(path), **change})
            case Shell(command, background):
                extra = {"is_background": True} if background else {}
                return ToolUse("run_shell_command", {"command": command, **extra})
            case Subagent(prompt):
                return ToolUse("invoke_agent", {"agent_name": "generalist", "prompt": prompt})
            case Raw(name, input):
                return ToolUse(name, input)

    def translate(self, reply: Reply, offered_tools: set[str]) -> list[Message]:
        if "complete_task" in offered_tools and not reply.calls:  # How a subagent ends its work.
            finish = ToolUse("complete_task", {"result": {"response": reply.text}})
            return [Message(reply.thinking, tool_uses=(finish,))]
        return super().translate(reply, offered_tools)

    def install_recorder(self, spool: Path, in_project: bool) -> None:
        settings = self.config_root(in_project) / ".gemini/settings.json"
        self.add_recorder_hooks(settings, HOOK_EVENTS, spool)

    def start(self, model_url: str, resume: str | None, fork: bool) -> None:
        setup = self.setup
        merge_json(setup.home / ".gemini/settings.json", SETTINGS)
        answer = "TRUST_FOLDER" if setup.trust else "DO_NOT_TRUST"
        merge_json(setup.home / ".gemini/trustedFolders.json", {str(setup.workspace): answer})
        argv = [str(setup.bin_dir / "gemini"), "--approval-mode", "auto_edit"]
        argv += ["--model", setup.model] if setup.model else []
        if resume:
            argv += ["--session-file", self._chat_file(resume)] if fork else ["--resume", resume]
        self.environment = {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": model_url, **setup.env}
        child = self._child = TerminalChild(argv, setup.cwd, self.environment, setup.log)

        def is_ready() -> bool:
            # What is typed before a resumed conversation has been shown is lost.
            shown = child.shown().partition(REPLY_MARK)[2] if resume else child.shown()
            return INPUT_BOX in shown and child.quiet_for(IDLE_SECONDS)

        child.wait_until(is_ready, "the input box")

    def submit(self, prompt: str) -> None:
        assert self._child
        self._cancelled = False
        self._child.enter(prompt)

    def poll(self) -> None:
        assert self._child
        shown = self._child.shown()
        if PERMISSION_DIALOG in shown:
            self._child.wait_until(lambda: self._child and self._child.quiet_for(0.2), "the dialog")
            if self.is_denied({"screen": shown}):
                self.interrupt()
            else:
                self._child.press("\r")

    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None:
        child = self._child
        assert child

        def finished() -> bool:
            self.poll()
            return (self._cancelled or script_is_done()) and child.quiet_for(IDLE_SECONDS)

        child.wait_until(finished, "the end of the turn")
        chats = self.setup.home.glob(f"{CHATS}/session-*.jsonl")
        with max(chats, key=lambda path: path.stat().st_mtime).open() as newest:
            self.session_id = json.loads(newest.readline())["sessionId"]

    def interrupt(self) -> None:
        assert self._child
        self._cancelled = True
        self._child.press(ESCAPE)

    def compact(self) -> None:
        self.submit("/compress")
        self.wait_for_turn(lambda: True)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.popen.poll() is None:
            try:
                child.enter("/quit")
            finally:
                child.reap()

    def transcripts(self) -> dict[str, str]:
        return self.read_home_files(
            f"{CHATS}/**/*.json*", ".gemini/projects.json", ".gemini/tmp/*/.project_root"
        )

    def _chat_file(self, session_id: str) -> str:
        chats = list(self.setup.home.glob(f"{CHATS}/session-*-{session_id[:8]}.jsonl"))
        if not chats:
            raise RigError(f"no chat file for session {session_id}")
        return str(max(chats, key=lambda path: path.stat().st_size))
