"""OpenCode, driven through `opencode serve`, the HTTP interface that its own front ends use."""

from __future__ import annotations

import json
import sqlite3
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from ..process import TIMEOUT_SECONDS, JsonLinesChild
from ..recorder.hook import SKIPPED_FOLDERS
from ..scenario import Call, Edit, Raw, Read, Shell, Subagent, Write
from ..wire import Json, ToolUse
from .base import DEFAULT_MODEL, DUMMY_KEY, Agent

PORT = 4096  # Always free: the rig has a network namespace to itself.
DATABASE = ".local/share/opencode/opencode.db"
TABLES = ("project", "session", "message", "part")
PLUGIN = Path(__file__).parent.parent / "recorder/opencode_plugin.js"


class OpenCode(Agent):
    cannot_play = {"late-subagent": "it waits for its subagents"}
    _child: JsonLinesChild | None = None
    _turn: Future[Any]

    def tool_use(self, call: Call) -> ToolUse:
        match call:
            case Read(path):
                return ToolUse("read", {"filePath": self.absolute(path)})
            case Write(path, content):
                return ToolUse("write", {"filePath": self.absolute(path), "content": content})
            case Edit(path, old, new):
                return ToolUse("edit", {"filePath": self.absolute(path), "oldString": old, "newString": new})
            case Shell():
                return ToolUse("bash", {"command": call.with_ampersand()})
            case Subagent(prompt):
                task = {"description": "Delegated task", "prompt": prompt, "subagent_type": "general"}
                return ToolUse("task", task)
            case Raw(name, input):
                return ToolUse(name, input)

    def install_recorder(self, spool: Path, in_project: bool) -> None:
        folder = (
            self.config_root(in_project) / (".opencode" if in_project else ".config/opencode") / "plugins"
        )
        folder.mkdir(parents=True, exist_ok=True)
        constants = {
            "SPOOL": str(spool),
            "WORKSPACE": str(self.setup.workspace),
            "SKIPPED_FOLDERS": SKIPPED_FOLDERS,
        }
        header = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())
        (folder / "recorder.js").write_text(header + PLUGIN.read_text())

    def start(self, model_url: str, resume: str | None, fork: bool) -> None:
        setup = self.setup
        config = {
            "model": f"anthropic/{setup.model or DEFAULT_MODEL}",
            "provider": {"anthropic": {"options": {"baseURL": f"{model_url}/v1"}}},
            "permission": {"bash": {"*": "allow", **dict.fromkeys(setup.denied_commands, "ask")}},
            "share": "disabled",
        }
        self.environment = {
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # It runs npm before loading plugins; make that fail at once.
            **setup.env,
        }
        argv = [str(setup.bin_dir / "opencode"), "serve", "--port", str(PORT)]
        starts = self._starts_logged()
        self._child = JsonLinesChild(argv, setup.cwd, self.environment, setup.log, lambda message: None)
        self._child.wait_until(lambda: self._starts_logged() > starts, "the server to listen")
        if resume and not fork:
            self.session_id = resume
        else:
            self.session_id = _request(f"/session/{resume}/fork" if resume else "/session", {})["id"]

    def submit(self, prompt: str) -> None:
        message = {"parts": [{"type": "text", "text": prompt}]}
        self._turn = ThreadPoolExecutor(1).submit(_request, f"/session/{self.session_id}/message", message)

    def poll(self) -> None:
        for question in _request("/permission"):
            _request(
                f"/permission/{question['id']}/reply",
                {"reply": "reject" if self.is_denied(question) else "once"},
            )

    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None:
        def finished() -> bool:
            self.poll()
            return self._turn.done()

        assert self._child
        self._child.wait_until(finished, "the end of the turn")
        self._turn.result()

    def interrupt(self) -> None:
        _request(f"/session/{self.session_id}/abort", {})

    def compact(self) -> None:
        model = {"providerID": "anthropic", "modelID": self.setup.model or DEFAULT_MODEL}
        _request(f"/session/{self.session_id}/summarize", model)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.popen.poll() is None:
            try:
                _request("/instance/dispose", {})
            finally:
                child.popen.terminate()
                child.close()

    def transcripts(self) -> dict[str, str]:
        """Dumps the session tables of OpenCode's database, one JSON row a line."""
        with closing(sqlite3.connect(self.setup.home / DATABASE)) as database:
            database.row_factory = sqlite3.Row
            dump = {
                f"{DATABASE}.{table}.jsonl": "".join(
                    json.dumps(dict(row)) + "\n" for row in database.execute(f"SELECT * FROM {table}")
                )
                for table in TABLES
            }
            schema = database.execute("SELECT sql FROM sqlite_master WHERE type = 'table'")
            dump[f"{DATABASE}.schema.sql"] = "".join(f"{row['sql']};\n" for row in schema)
        return dump

    def _starts_logged(self) -> int:
        return self.setup.log.read_text().count("listening on") if self.setup.log.exists() else 0


def _request(path: str, body: Json | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        f"http://127.0.0.1:{PORT}{path}", data, {"Content-Type": "application/json"}
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
        return json.load(response)
