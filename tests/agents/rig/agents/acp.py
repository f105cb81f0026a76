"""Agents that are driven through the Agent Client Protocol, as editors drive them."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from ..process import JsonLinesChild, RigError
from ..wire import Json
from .base import Agent, Setup


class AcpAgent(Agent):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._child: JsonLinesChild | None = None
        self._ids = itertools.count(1)
        self._answers: dict[int, Json] = {}
        self._turn = 0

    def connect(self, argv: list[str], resume: str | None) -> None:
        setup = self.setup
        self._child = JsonLinesChild(argv, setup.cwd, self.environment, setup.log, self._on_message)
        self._answer(self._ask("initialize", protocolVersion=1, clientCapabilities={}))
        method = "session/load" if resume else "session/new"
        known = {"sessionId": resume} if resume else {}
        session = self._answer(self._ask(method, cwd=str(setup.cwd), mcpServers=[], **known))
        self.session_id = session.get("sessionId", resume)

    def submit(self, prompt: str) -> None:
        self._turn = self._ask("session/prompt", sessionId=self.session_id, prompt=[{"type": "text", "text": prompt}])

    def wait_for_turn(self, script_is_done: Callable[[], bool]) -> None:
        self._answer(self._turn)

    def interrupt(self) -> None:
        self._send({"method": "session/cancel", "params": {"sessionId": self.session_id}})

    def compact(self) -> None:
        self.submit("/compact")
        self._answer(self._turn)

    def stop(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def _ask(self, method: str, **params: object) -> int:
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        return number

    def _answer(self, number: int) -> Json:
        assert self._child
        self._child.wait_until(lambda: number in self._answers, "an answer")
        answer = self._answers.pop(number)
        if "error" in answer:
            raise RigError(f"the agent answered {answer['error']}")
        return answer["result"] or {}

    def _send(self, message: Json) -> None:
        assert self._child
        self._child.send({"jsonrpc": "2.0", **message})

    def _on_message(self, message: Json) -> None:
        if "method" not in message:
            self._answers[message["id"]] = message
        elif message["method"] == "session/request_permission":
            kind = "reject_once" if self.is_denied(message["params"]) else "allow_once"
            option = next(option["optionId"] for option in message["params"]["options"] if option["kind"] == kind)
            self._send({"id": message["id"], "result": {"outcome": {"outcome": "selected", "optionId": option}}})
