#!/usr/bin/env python3
"""Send one daemon a long stream of events, and print its memory and descriptors along the way. Linux only.

    soak.py --bin target/release [--events 200000]

Four sessions at a time edit, read and run commands, grow their transcripts and give way to new ones. Some calls are
denied, some sessions never end, a person edits too, and somebody asks questions. Exits 1 if a call has no step or two,
if `rgt fsck` fails, or if the last quarter of the run needed clearly more memory or descriptors than the second.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
import time
import uuid
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scratch import Scratch, enrolled, now

FILES, LINES, SAMPLES = 200, 100, 20


class Sample(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int


def sample(pid: int) -> Sample:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return Sample(int(status["VmRSS"].split()[0]) / 1000, descriptors, int(status["Threads"]))


class Load:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch, self.random = scratch, random.Random(1)
        self.events = self.calls = 0
        self.files = [scratch.work / f"pkg{n % 20}/module{n}.py" for n in range(FILES)]
        for file in self.files:
            file.parent.mkdir(exist_ok=True)
            file.write_text("".join(self.new_line() for _ in range(LINES)))
        self.sessions = [self.start() for _ in range(4)]

    def new_line(self) -> str:
        return f"value_{self.random.getrandbits(40):x} = compute({self.random.getrandbits(40)})\n"

    def transcript(self, session: str) -> Path:
        return self.scratch.home / f"{session}.jsonl"

    def fire(self, session: str, event: str, **fields: object) -> None:
        self.scratch.hook(event, session_id=session, transcript_path=str(self.transcript(session)), **fields)
        self.events += 1

    def row(self, session: str, role: str, block: dict[str, object]) -> None:
        row = {"type": role, "uuid": str(uuid.uuid4()), "timestamp": now(), "message": {"content": [block]}}
        with self.transcript(session).open("a") as file:
            file.write(json.dumps(row) + "\n")

    def start(self) -> str:
        session = str(uuid.uuid4())
        self.fire(session, "SessionStart", source="startup")
        return session

    def call(self, session: str) -> None:
        file = self.random.choice(self.files)
        before = file.read_text()
        old, new = self.random.choice(before.splitlines(keepends=True)), self.new_line()
        tool, arguments = self.random.choice(
            [
                ("Read", {"file_path": str(file)}),
                ("Edit", {"file_path": str(file), "old_string": old, "new_string": new}),
                ("Bash", {"command": f"sed -i 's/{old.strip()}/{new.strip()}/' {file}"}),
            ]
        )
        call = f"toolu_{uuid.uuid4().hex}"
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": call}
        self.calls += 1
        self.fire(session, "PreToolUse", **fields)
        self.row(session, "assistant", {"type": "tool_use", "id": call, "name": tool, "input": arguments})
        if self.random.random() < 0.02:
            return
        if tool != "Read":
            file.write_text(before.replace(old, new))
        self.fire(session, "PostToolUse", tool_response={"originalFile": before}, duration_ms=1, **fields)
        self.row(session, "user", {"type": "tool_result", "tool_use_id": call, "content": new * 10})

    def turn(self) -> None:
        at, prompt = self.random.randrange(len(self.sessions)), f"Make change {self.events}."
        session = self.sessions[at]
        self.fire(session, "UserPromptSubmit", prompt=prompt)
        self.row(session, "user", {"type": "text", "text": prompt})
        for _ in range(self.random.randint(1, 10)):
            self.call(session)
        self.fire(session, "Stop")
        if self.random.random() < 0.1:
            file = self.random.choice(self.files)
            file.write_text(file.read_text().split("\n", 1)[1] + self.new_line())
            self.scratch.run("rgt", "why", f"{file}:{LINES // 2}")
        if self.random.random() < 0.05:
            if self.random.random() < 0.9:
                self.fire(session, "SessionEnd")
            self.sessions[at] = self.start()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds the three programs")
    parser.add_argument("--events", type=int, default=200_000)
    args = parser.parse_args()
    with enrolled(args.bin) as scratch:
        load, started = Load(scratch), time.monotonic()
        samples: list[Sample] = []
        print("  events  seconds  RSS MB  descriptors  threads  packs MB  index MB")
        for part in range(1, SAMPLES + 1):
            while load.events < args.events * part // SAMPLES:
                load.turn()
            status = scratch.call("status")
            samples.append(last := sample(status["daemon"]["pid"]))
            print(
                f"{load.events:8} {time.monotonic() - started:8.0f} {last.megabytes:7.1f} {last.descriptors:12}"
                f" {last.threads:8} {status['store_bytes'] / 1e6:9.1f} {status['index_bytes'] / 1e6:9.1f}",
                flush=True,
            )
        steps = sum(session["steps"] for session in scratch.call("sessions")["sessions"])
        sound = scratch.call("fsck")["sound"]
    quarters = samples[SAMPLES // 4 : SAMPLES // 2], samples[-SAMPLES // 4 :]
    memory = [median(one.megabytes for one in quarter) for quarter in quarters]
    descriptors = [median(one.descriptors for one in quarter) for quarter in quarters]
    print(f"{load.calls} calls, {steps} steps, fsck {'clean' if sound else 'FAILED'}")
    print(f"second to last quarter: {memory[0]:.1f} to {memory[1]:.1f} MB, ", end="")
    print(f"{descriptors[0]} to {descriptors[1]} descriptors")
    is_flat = memory[1] <= memory[0] * 1.25 and descriptors[1] <= descriptors[0] + 32
    return 0 if steps == load.calls and sound and is_flat else 1


if __name__ == "__main__":
    sys.exit(main())
