"""Timing, and the table of results."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 21
# An operation is repeated only while it has taken less than this.
SECONDS = 2


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


@dataclass
class Table:
    only: str = ""
    scene: str = ""
    names: set[str] = field(default_factory=set)

    def wants(self, name: str) -> bool:
        return any(part in name for part in self.only.split(","))

    def add(self, name: str, times: list[float]) -> None:
        self.names.add(name)
        ordered = sorted(times)
        median, p99 = (ordered[math.ceil(len(times) * rank) - 1] for rank in (0.5, 0.99))
        print(f"{self.scene:<12}{name:<44}{median:>10.2f}{p99:>10.2f}{times[0]:>10.2f}{len(times):>6}", flush=True)

    def sample(self, name: str, action: Callable[[], float], rounds: int = ROUNDS) -> None:
        """Repeats an action that says how long it took."""
        times: list[float] = []
        deadline = time.monotonic() + SECONDS * max(1, rounds / ROUNDS)
        while self.wants(name) and (not times or len(times) < rounds and time.monotonic() < deadline):
            times.append(action())
        if times:
            self.add(name, times)

    def time(
        self,
        name: str,
        action: Callable[[], object],
        before: Callable[[], object] = lambda: None,
        after: Callable[[], object] = lambda: None,
        rounds: int = ROUNDS,
    ) -> None:
        def once() -> float:
            before()
            taken = milliseconds(action)
            after()
            return taken

        self.sample(name, once, rounds)

    def note(self, name: str, text: str) -> None:
        print(f"{self.scene:<12}{name:<44}{text}", flush=True)

    def memory(self, pid: int) -> None:
        """Linux only."""
        status = Path(f"/proc/{pid}/status")
        if status.exists():
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            now, peak = (int(fields[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM"))
            self.note("daemon's memory", f"{now:.0f} MB, {peak:.0f} MB at its peak")
