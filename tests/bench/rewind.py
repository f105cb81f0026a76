#!/usr/bin/env python3
"""Time `rgt rewind` of ten files, and `git checkout` of the same files, in a copy of each tree.

    rewind.py --bin target/release SMALL_TREE LARGE_TREE

A time is the command's whole life, from spawn to exit. The files are ten that all trees have. With several trees it
exits 1 unless regent's medians lie within 25% of each other, and below git's in the largest.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

from scratch import Scratch, enrolled

FILES = 10
WARM_UP = 3
# Longer than the daemon waits before it syncs, so that no round pays for the one before.
REST_SECONDS = 0.7


def listed(tree: Path) -> set[Path]:
    paths = (path.relative_to(tree) for path in tree.rglob("*") if path.is_file() and not path.is_symlink())
    return {path for path in paths if ".git" not in path.parts}


def append(scratch: Scratch, name: Path, line: str) -> None:
    with (scratch.work / name).open("a") as file:
        file.write(line + "\n")


def edit(scratch: Scratch, names: list[Path], turn: str) -> str:
    """One prompt, with a call for each file. Returns the first call's id."""
    session = {"session_id": "bench", "prompt_id": turn}
    scratch.hook("UserPromptSubmit", prompt=f"Prompt {turn}", **session)
    for number, name in enumerate(names):
        arguments = {"command": f"echo '{turn}' >> '{name}'"}
        call = {"tool_name": "Bash", "tool_use_id": f"{turn}-{number}", "tool_input": arguments}
        scratch.hook("PreToolUse", **session, **call)
        append(scratch, name, turn)
        scratch.hook("PostToolUse", tool_response={"stdout": ""}, duration_ms=1, **session, **call)
    scratch.hook("Stop", **session)
    return f"{turn}-0"


def timed(scratch: Scratch, expected: dict[Path, bytes], *argv: str) -> float:
    time.sleep(REST_SECONDS)
    started = time.perf_counter()
    scratch.run(*argv)
    milliseconds = (time.perf_counter() - started) * 1000
    if any((scratch.work / name).read_bytes() != content for name, content in expected.items()):
        raise RuntimeError(f"{argv[0]} did not put the files back")
    return milliseconds


def measure(binaries: Path, tree: Path, names: list[Path], rounds: int) -> tuple[list[float], list[float]]:
    with enrolled(binaries, tree) as scratch:
        scratch.run("git", "add", "--all")
        scratch.run("git", "status", "--short")
        scratch.call("status")
        os.sync()
        expected = {name: (scratch.work / name).read_bytes() for name in names}
        ours, theirs = [], []
        for number in range(WARM_UP + rounds):
            first = edit(scratch, names, f"turn{number}")
            ours.append(timed(scratch, expected, "rgt", "rewind", "--before", first))
        scratch.run("rgt", "daemon", "stop")
        for _ in range(WARM_UP + rounds):
            for name in names:
                append(scratch, name, "changed")
            theirs.append(timed(scratch, expected, "git", "checkout", "--quiet", "--", *map(str, names)))
        return ours[WARM_UP:], theirs[WARM_UP:]


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.1f} ms ({min(times):.1f} to {max(times):.1f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with rgt and regentd")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("trees", type=Path, nargs="+")
    options = parser.parse_args()
    trees = sorted(((listed(tree), tree) for tree in options.trees), key=lambda pair: len(pair[0]))
    everywhere = set.intersection(*(files for files, _ in trees))
    shared = sorted(path for path in everywhere if not path.name.startswith("."))
    if len(shared) < FILES:
        parser.error(f"the trees have fewer than {FILES} files in common")
    names = shared[:: len(shared) // FILES][:FILES]

    medians = []
    for files, tree in trees:
        ours, theirs = measure(options.bin, tree, names, options.rounds)
        medians.append((statistics.median(ours), statistics.median(theirs)))
        print(f"{len(files):>7,} files: rgt rewind {summary(ours)}, git checkout {summary(theirs)}", flush=True)
    if len(medians) == 1:
        return 0
    spread = max(rgt for rgt, _ in medians) / min(rgt for rgt, _ in medians) - 1
    share = medians[-1][0] / medians[-1][1]
    print(f"regent's medians differ by {spread:.0%}; in the largest tree it takes {share:.0%} of git's time")
    return 0 if spread <= 0.25 and share < 1 else 1


if __name__ == "__main__":
    sys.exit(main())
