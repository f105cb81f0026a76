#!/usr/bin/env python3
"""Time `blame` on an open connection, for a file of 2,000 lines with 1,000 edits, while an agent is recording.

    rpc_blame.py --bin target/release

A time runs from the request's first byte to the answer's last. The agent, a process of its own, edits another file
all the while; with --same-file it edits the one that is asked about, so that some answers must wait for its barrier.
It exits 1 unless each p99 is under 1 ms, and under 3 ms with an unsaved buffer.
"""

from __future__ import annotations

import argparse
import gc
import itertools
import json
import multiprocessing
import socket
import sys
import time
from multiprocessing.synchronize import Event
from pathlib import Path

from scratch import Scratch, enrolled

LINES = 2000
EDITS = 1000
WARM_UP = 20
BETWEEN_EDITS_SECONDS = 0.05
BETWEEN_QUESTIONS_SECONDS = 0.002


def edit(scratch: Scratch, name: str, line: int, turn: str) -> None:
    """One prompt, and an Edit that rewrites one line."""
    path = scratch.work / name
    before = path.read_text()
    old, new = before.splitlines()[line], f"value_{line} = revised('{turn}', {line})"
    session = {"session_id": "bench", "prompt_id": turn}
    arguments = {"file_path": str(path), "old_string": old, "new_string": new}
    call = {"tool_name": "Edit", "tool_use_id": f"toolu_{turn}", "tool_input": arguments}
    scratch.hook("UserPromptSubmit", prompt=f"Revise line {line} of {name}, and keep the rest ({turn})", **session)
    scratch.hook("PreToolUse", **session, **call)
    path.write_text(before.replace(old, new))
    scratch.hook("PostToolUse", tool_response={"originalFile": before}, **session, **call)


def keep_editing(scratch: Scratch, name: str, stop: Event) -> None:
    for number in itertools.count():
        edit(scratch, name, number * 2 % LINES, f"live{number}")
        if stop.wait(BETWEEN_EDITS_SECONDS):
            return


class Editor:
    """A connection that reads each answer into one buffer, so that its own cost is small."""

    def __init__(self, scratch: Scratch) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(scratch.regent_home / "regentd.sock"))
        self.buffer = memoryview(bytearray(16 << 20))
        self.table = ""

    def time(self, params: dict[str, object]) -> tuple[float, int]:
        """Milliseconds and bytes. A `table` in the parameters is that of the last answer."""
        params = params | {"table": self.table} if "table" in params else params
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "blame", "params": params}).encode() + b"\n"
        started, size = time.perf_counter(), 0
        self.socket.sendall(request)
        while size == 0 or self.buffer[size - 1] != ord("\n"):
            received = self.socket.recv_into(self.buffer[size:])
            if received == 0:
                raise RuntimeError("the daemon hung up")
            size += received
        milliseconds = (time.perf_counter() - started) * 1000
        start = bytes(self.buffer[: min(size, 200)]).decode()
        if '"result"' not in start:
            raise RuntimeError(start)
        self.table = start.split('"table":"')[1].split('"')[0]
        return milliseconds, size


def measure(editor: Editor, params: dict[str, object], buffer: list[str] | None, rounds: int) -> list[tuple[float, int]]:
    """With a buffer, somebody types near its start and its end, so that no two questions are the same."""
    results = []
    for number in range(WARM_UP + rounds):
        if buffer:
            lines = [*buffer[:10], f"typed = {number}\n", *buffer[10:-11], "also_typed = True\n", *buffer[-10:]]
            params = params | {"text": "".join(lines)}
        results.append(editor.time(params))
        time.sleep(BETWEEN_QUESTIONS_SECONDS)
    return sorted(results[WARM_UP:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with rgt and regentd")
    parser.add_argument("--rounds", type=int, default=2000)
    parser.add_argument("--same-file", action="store_true", help="the agent edits the file that is asked about")
    options = parser.parse_args()
    with enrolled(options.bin) as scratch:
        scratch.run("rgt", "status")
        original = "".join(f"value_{line} = original({line})  # as it was\n" for line in range(LINES))
        # Brought in by git, so that the lines that are not edited have a commit.
        upstream = scratch.home / "upstream"
        upstream.mkdir()
        for name in ("blamed.py", "other.py"):
            (upstream / name).write_text(original)
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
        for command in (("init", "--quiet"), ("add", "."), (*identity, "commit", "--quiet", "--message", "Start")):
            scratch.run("git", "-C", str(upstream), *command)
        scratch.run("git", "pull", "--quiet", str(upstream))
        for number in range(EDITS):
            edit(scratch, "blamed.py", number * LINES // EDITS, f"turn{number}")
        path = scratch.work / "blamed.py"
        blame = scratch.call("blame", path=str(path))
        if (len(blame["causes"]), len(blame["runs"]), len(blame["commits"])) != (EDITS + 1, LINES, 1):
            raise RuntimeError("the history is not the one that was meant")

        buffer, editor, is_fast = path.read_text().splitlines(keepends=True), Editor(scratch), True
        context = multiprocessing.get_context("fork")
        stop = context.Event()
        edited = "blamed.py" if options.same_file else "other.py"
        agent = context.Process(target=keep_editing, args=(scratch, edited, stop), daemon=True)
        agent.start()
        gc.disable()
        whole: dict[str, object] = {"path": str(path)}
        lean = whole | {"no_text": True, "table": ""}
        for label, params, typed, limit in [
            ("whole answer", whole, None, 1),
            ("runs only", lean, None, 1),
            ("unsaved buffer, whole answer", whole, buffer, 3),
            ("unsaved buffer, runs only", lean, buffer, 3),
        ]:
            results = measure(editor, params, typed, options.rounds)
            (median, size), (p99, _) = results[len(results) // 2], results[len(results) * 99 // 100]
            print(f"{label:<29} {size // 1000:>4} kB  median {median:.2f} ms  p99 {p99:.2f} ms", flush=True)
            is_fast &= p99 < limit
        stop.set()
        agent.join()
        if agent.exitcode != 0:
            raise RuntimeError("the agent failed")
    return 0 if is_fast else 1


if __name__ == "__main__":
    sys.exit(main())
