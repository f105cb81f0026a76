"""Cline's CLI, through its interactive screen. It cannot fork, so a fork is a resume."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from ..process import TIMEOUT_SECONDS, RigError, TerminalChild
from ..scenario import Call, Edit, Raw, Read, Shell, Subagent, Write
from ..wire import ToolUse
from .base import DEFAULT_MODEL, DUMMY_KEY, Agent

HOOK_EVENTS = """
    TaskStart TaskResume TaskCancel TaskComplete TaskError UserPromptSubmit PreToolUse PostToolUse PreCompact
    SessionShutdown
""".split()
SESSIONS = ".cline/data/sessions"
INPUT_BOX = "Plan"
ADVERTISEMENT = "any other key to close"
PERMISSION_DIALOG = "Approve"
ESCAPE = "\x1b"
IDLE_SECONDS = 1.5


class Cline(Agent):
    cannot_play = {
        "overwrite": "it has no tool that overwrites",
        "late-subagent": "it waits for its subagents",
        "mcp": "the server is not registered with it",
    }
    _child: TerminalChild | None = None

    def tool_use(self, call: Call) -> ToolUse:
        match call:
            case Read(path):
                return ToolUse("read_files", {"files": [{"path": self.absolute(path)}]})
            case Write(path, content):
                return ToolUse("editor", {"path": self.absolute(path), "new_text": content})
            case Edit(path, old, new):
                return ToolUse("editor", {"path": self.absolute(path), "old_text": old, "new_text": new})
            case Shell():
                return ToolUse("run_commands", {"commands": [call.with_ampersand()]})
            case Subagent(prompt):
                return ToolUse("spawn_agent", {"systemPrompt": "You help.", "task": prompt})
            case Raw(name, input):
                return ToolUse(name, input)

    def install_recorder(self, spool: Path, in_project: bool) -> None:
        folder = self.config_root(in_project) / ".cline/hooks"
        folder.mkdir(parents=True, exist_ok=True)
        for event in HOOK_EVENTS:
            (folder / event).write_text(f"#!/bin/sh\nexec {self.recorder_command(spool, event)}\n")
            (folder / event).chmod(0o755)

    def start(self, model_url: str, resume: str | None, fork: bool) -> None:
        setup = self.setup
        self.environment = {"CLINE_NO_AUTO_UPDATE": "1", **setup.env}
        is_first = not (setup.home / SESSIONS).exists()
        provider = ["--provider", "openai-compatible", "--apikey", DUMMY_KEY, "--baseurl", f"{model_url}/v1"]
        self._run("auth", *provider, "--modelid", setup.model or DEFAULT_MODEL)
        argv = [self._program(), "--tui", "--auto-approve", "false" if setup.denied_commands else "true"]
        argv += ["--id", resume] if resume else []
        child = self._child = TerminalChild(argv, setup.cwd, self.environment, setup.log)
        child.wait_until(lambda: INPUT_BOX in child.shown(), "the input box")
        if is_first:
            child.wait_until(lambda: ADVERTISEMENT in child.shown(), "the first start's advertisement")
            child.press(ESCAPE)
        child.wait_until(lambda: child.quiet_for(IDLE_SECONDS), "the screen to settle")

    def submit(self, prompt: str) -> None:
        assert self._child
        self._child.enter(prompt)

    def poll(self) -> None:
        child = self._child
        assert child
        if PERMISSION_DIALOG in child.shown():
            time.sleep(0.3)  # Its spinner never lets the screen fall quiet.
            child.press("n" if self.is_denied({"screen": child.shown()}) else "y")

    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None:
        child = self._child
        assert child

        def finished() -> bool:
            self.poll()
            return script_is_done() and child.quiet_for(IDLE_SECONDS)

        child.wait_until(finished, "the end of the turn")
        self.session_id = max(
            folder.name for folder in self.setup.home.glob(f"{SESSIONS}/*") if "__" not in folder.name
        )

    def interrupt(self) -> None:
        assert self._child
        self._child.press(ESCAPE)

    def compact(self) -> None:
        self.submit("/compact")
        self.wait_for_turn(lambda: True)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.popen.poll() is None:
            try:
                child.enter("/quit")
            finally:
                child.reap()
                self._run("hub", "stop")  # Its sessions run in a server, which would outlive the run.

    def _run(self, *arguments: str) -> None:
        with self.setup.log.open("ab") as log:
            argv = [self._program(), *arguments]
            if subprocess.run(argv, env=self.environment, stdout=log, stderr=log, timeout=TIMEOUT_SECONDS).returncode:
                raise RigError(f"`cline {arguments[0]}` failed")

    def _program(self) -> str:
        """npm makes no link to it in `.bin`."""
        return str(self.setup.bin_dir.parent / "cline/bin/cline")

    def transcripts(self) -> dict[str, str]:
        return self.read_home_files(f"{SESSIONS}/**/*.json")
