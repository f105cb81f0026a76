#!/usr/bin/env python3
"""Measure the share of lines that keep their origin when a formatter runs.

formatters.py --bin target/release --format 'black -q -l 60' src/*.py
"""

import argparse
import difflib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path


def changed_lines(before: bytes, after: bytes) -> set[int]:
    """The numbers, from 1, of the lines that a plain diff adds."""
    matcher = difflib.SequenceMatcher(None, before.split(b"\n"), after.split(b"\n"), autojunk=False)
    hunks = (range(start, end) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal")
    return {index + 1 for hunk in hunks for index in hunk}


def outcomes(binaries: Path, formatter: str, files: list[Path], root: Path) -> Iterator[tuple[bool, bool]]:
    """For each non-blank line after formatting: whether it changed, and whether it is still baseline."""
    home, work = root / "home", root / "work"
    home.mkdir()
    work.mkdir()
    # Files from different folders may share a name.
    originals = {f"f{index}_{file.name}": file for index, file in enumerate(files)}
    for name, file in originals.items():
        shutil.copyfile(file, work / name)

    def run(command: list[str], path: str) -> bytes:
        environment = {"HOME": str(home), "PATH": path}
        return subprocess.check_output(command, cwd=work, env=environment, stdin=subprocess.DEVNULL)

    def rgt(*arguments: str) -> bytes:
        return run([str(binaries / "rgt"), *arguments], os.defpath)

    try:
        rgt("init", "--no-import")
        # A query is a barrier: once it has answered, the baseline is recorded.
        rgt("blame", next(iter(originals)), "--json")
        run([*shlex.split(formatter), *originals], os.environ["PATH"])
        for name, file in originals.items():
            changed = changed_lines(file.read_bytes(), (work / name).read_bytes())
            for line in json.loads(rgt("blame", name, "--json"))["lines"]:
                if line["text"].strip():
                    yield line["line"] in changed, line["origin"] == "baseline"
    finally:
        rgt("daemon", "stop")


def share(kept: list[bool]) -> str:
    return f"{sum(kept) / len(kept):.1%} ({sum(kept)} of {len(kept)})" if kept else "no such lines"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, metavar="DIR", help="the folder of rgt and regentd")
    parser.add_argument("--format", required=True, metavar="COMMAND", help="formats the files after it, in place")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        lines = list(outcomes(options.bin.resolve(), options.format, options.files, Path(root)))
    print("kept, of all non-blank lines:", share([kept for _, kept in lines]))
    print("kept, of those that changed: ", share([kept for changed, kept in lines if changed]))


if __name__ == "__main__":
    main()
