"""The package against a real daemon. Each test has a scratch home; `rgt` must be on the PATH."""

from __future__ import annotations

import asyncio
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import regent


def rgt(*arguments: str) -> Any:
    done = subprocess.run(["rgt", *arguments, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def authors(path: str) -> list[str]:
    return [line.get("prompt") or line["origin"] for line in rgt("blame", path)["lines"]]


def outcomes() -> list[str]:
    return [f"{step['tool']} {step['outcome']}" for step in reversed(rgt("log", "-n", "0")["steps"]) if step["tool"]]


def write(path: str, content: str = "default\n") -> int:
    return Path(path).write_text(content)


class SessionTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        home = {"HOME": scratch.name, "PATH": os.environ["PATH"]}
        environment = mock.patch.dict(os.environ, home, clear=True)
        environment.start()
        self.addCleanup(environment.stop)
        self.addCleanup(os.chdir, os.getcwd())
        (self.scratch / "work").mkdir()
        os.chdir(self.scratch / "work")
        self.addCleanup(rgt, "daemon", "stop")
        rgt("init")
        self.session = regent.Session("harness", model="model-1")
        self.session.prompt("Do it.")

    def test_a_tool_owns_what_it_declares_and_no_more(self) -> None:
        with self.assertNoLogs("regent"):
            self.assertEqual(self.session.tool(regent.writes)(write)("a.txt"), 8)
            with self.session.call("edit", effect=regent.replaces("a.txt", "default", "one") + regent.writes("b.txt")):
                write("a.txt", "one\ntyped by a person\n")
                write("b.txt")
            self.session.usage(10, 2)
        self.assertEqual(authors("a.txt") + authors("b.txt"), ["Do it.", "outside", "Do it."])
        line = rgt("why", "a.txt:1")
        self.assertEqual([line["agent"], line["model"], line["evidence"]], ["harness", "model-1", "declared"])

    def test_an_exception_passes_through_and_is_recorded(self) -> None:
        for error in ValueError("no"), KeyboardInterrupt():
            with self.assertRaises(type(error)) as caught:
                self.session.tool(name="risky")(mock.Mock(side_effect=error))()
            self.assertIs(caught.exception, error)
        self.assertEqual(outcomes(), ["risky failed", "risky interrupted"])

    def test_coroutines_overlap_and_can_be_cancelled(self) -> None:
        async def scenario() -> None:
            waiting = asyncio.Semaphore(0)
            go = asyncio.Event()

            @self.session.tool(regent.writes)
            async def slow(path: str, content: str) -> int:
                waiting.release()
                await go.wait()
                return write(path, content)

            tasks = []
            for name in "abc":
                tasks.append(asyncio.create_task(slow(f"{name}.txt", f"{name}\n")))
                await waiting.acquire()
            tasks.pop().cancel()
            go.set()
            self.assertEqual(await asyncio.gather(*tasks), [2, 2])

        asyncio.run(scenario())
        self.assertEqual(sorted(outcomes()), ["slow interrupted", "slow succeeded", "slow succeeded"])
        self.assertNotEqual(rgt("why", "a.txt:1")["step"], rgt("why", "b.txt:1")["step"])

    def test_a_subagent_works_for_the_prompt_that_started_it(self) -> None:
        with self.session.call("spawn", effect=regent.delegates("Write a.txt.")) as call, call.subagent() as sub:
            sub.tool(regent.writes)(write)("a.txt")
        why = rgt("why", "a.txt:1")
        self.assertEqual([why["prompt"], why["subagent"]["task"]], ["Do it.", "Write a.txt."])

    def test_values_that_json_cannot_hold_are_recorded_as_text(self) -> None:
        class Unprintable:
            def __str__(self) -> str:
                raise RuntimeError

        circle: list[object] = [float("nan"), b"\xff", "\ud83d", Path("p"), {(1, 2): Unprintable()}]
        circle.append(circle)
        with self.assertNoLogs("regent"):
            self.session.call("odd", circle, regent.harmless(), id="odd-call").result(circle)
        shown = rgt("show", "odd-call")["arguments"]["input"]
        self.assertEqual(shown, ["nan", "\ufffd", "?", "p", {"(1, 2)": "<Unprintable>"}, "..."])

    def test_a_broken_effect_does_not_stop_the_tool(self) -> None:
        with self.assertLogs("regent") as logs:
            self.assertEqual(self.session.tool(regent.runs)(write)("a.txt"), 8)
        self.assertIn("command", logs.output[0])
        self.assertEqual(outcomes(), ["write succeeded"])

    def test_a_refusal_is_logged_once(self) -> None:
        with self.assertLogs("regent") as logs:
            regent.Session("harness", cwd=self.scratch).prompt("Hello.")
            regent.Session("a/b").prompt("Hello.")
        self.assertEqual(len(logs.output), 2)
        self.assertIn("rgt init", logs.output[0])
        self.assertIn("`agent`", logs.output[1])

    def test_nothing_is_raised_where_regent_is_not_installed(self) -> None:
        with (
            mock.patch.dict(os.environ, PATH=str(self.scratch)),
            self.assertLogs("regent") as logs,
            regent.Session("harness", home=self.scratch / "nowhere") as session,
        ):
            self.assertEqual(session.tool()(write)("a.txt"), 8)
        self.assertEqual(len(logs.output), 1)

    def test_a_daemon_that_is_down_is_started(self) -> None:
        rgt("daemon", "stop")
        self.session.tool(regent.writes)(write)("a.txt")
        self.assertEqual(authors("a.txt"), ["Do it."])

    def test_a_daemon_that_hangs_holds_nothing_up_and_loses_nothing(self) -> None:
        pid = rgt("daemon", "status")["pid"]
        os.kill(pid, signal.SIGSTOP)
        try:
            self.session.prompt("Again.")
            self.session.tool(regent.writes)(write)("a.txt")
        finally:
            os.kill(pid, signal.SIGCONT)
        self.assertEqual(authors("a.txt"), ["Again."])
        self.assertEqual(outcomes(), ["write succeeded"])
        roles = [message["role"] for message in rgt("transcript", self.session.id)["messages"]]
        self.assertEqual(roles, ["user", "user", "call", "result"])
