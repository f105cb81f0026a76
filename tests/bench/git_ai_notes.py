#!/usr/bin/env python3
"""Import a repository's git-ai notes, and compare `rgt blame` with `git ai blame` on a sample of its files.

    git_ai_notes.py --bin target/release GIT_DIR GIT_AI

GIT_DIR is a clone that has `refs/notes/ai`, and is only read. GIT_AI is the `git-ai` program. Both tools run in a
scratch home, git-ai with its telemetry and updates turned off.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MIN_AGREEMENT = 0.99  # of the lines that git-ai gives to a session
MAX_CLAIMED = 0.001  # of the other lines
GIT_AI_CONFIG = {
    "telemetry_oss": "off",
    "disable_version_checks": True,
    "disable_auto_updates": True,
    "feature_flags": {"daemon_log_upload": False},
    "api_base_url": "http://127.0.0.1:9",
    "allow_superuser": True,
}


@dataclass
class Clone:
    folder: Path
    env: dict[str, str]

    def attempt(self, *argv: str | Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(argv, cwd=self.folder, env=self.env, capture_output=True, check=False)

    def run(self, *argv: str | Path) -> str:
        done = self.attempt(*argv)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, argv))}: {done.stderr.decode()}")
        return done.stdout.decode()

    def rgt(self, *words: str) -> Any:
        return json.loads(self.run("rgt", *words, "--json"))


@dataclass
class Score:
    files: int = 0
    attributed: int = 0
    agreed: int = 0
    others: int = 0
    claimed: int = 0

    def holds(self) -> bool:
        return self.agreed >= MIN_AGREEMENT * self.attributed > 0 and self.claimed <= MAX_CLAIMED * self.others

    def __str__(self) -> str:
        return (
            f"{self.files} files: the same session for {self.agreed} of {self.attributed} lines"
            f" ({self.agreed / max(1, self.attributed):.2%}); claimed {self.claimed} of {self.others} others"
        )


def check_out(source: Path, root: Path, binaries: Path) -> Clone:
    home, folder = root / "home", root / "work"
    (home / ".git-ai").mkdir(parents=True)
    (home / ".git-ai/config.json").write_text(json.dumps(GIT_AI_CONFIG))
    folder.mkdir()
    clone = Clone(folder, {"HOME": str(home), "REGENT_HOME": str(root / "regent"), "PATH": f"{binaries}:{os.defpath}"})
    clone.run("git", "clone", "--quiet", "--shared", "--no-checkout", source, ".")
    for row in clone.run("git", "ls-remote", "origin", "refs/notes/*").splitlines():
        clone.run("git", "update-ref", *reversed(row.split()))
    clone.run("git", "read-tree", "HEAD")
    clone.attempt("git", "checkout-index", "--all", "-u")  # a partial copy may lack its largest files
    return clone


def sessions_by_git_ai(clone: Clone, git_ai: Path, name: str) -> dict[int, str] | None:
    """None for a file that it cannot blame."""
    done = clone.attempt(git_ai, "blame", "--json", name)
    if done.returncode:
        return None
    report = json.loads(done.stdout)
    sessions: dict[int, str] = {}
    for span, key in report["lines"].items():
        first, _, last = span.partition("-")
        sessions |= dict.fromkeys(range(int(first), int(last or first) + 1), report["prompts"][key]["agent_id"]["id"])
    return sessions


def compare(clone: Clone, expected: dict[str, dict[int, str]], *options: str) -> Score:
    score = Score()
    for name, theirs in expected.items():
        ours = {line["line"]: line.get("session") for line in clone.rgt("blame", *options, name)["lines"]}
        differing = [line for line, session in ours.items() if session != theirs.get(line)]
        score.files += 1
        score.attributed += len(theirs)
        score.agreed += sum(ours.get(line) == session for line, session in theirs.items())
        score.others += len(ours.keys() - theirs.keys())
        score.claimed += sum(line not in theirs for line in differing)
        for line in differing[:1]:
            print(f"{name}:{line}: git-ai {theirs.get(line)}, regent {ours[line]} ({len(differing)} such lines)")
    return score


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds rgt and regentd")
    parser.add_argument("--files", type=int, default=100, help="the size of the sample")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("source", type=Path, metavar="GIT_DIR")
    parser.add_argument("git_ai", type=Path, metavar="GIT_AI")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as root:
        clone = check_out(args.source.resolve(), Path(root).resolve(), args.bin.resolve())
        names = clone.run("git", "grep", "-I", "-l", "-z", "").split("\0")[:-1]
        sample = random.Random(args.seed).sample(names, min(args.files, len(names)))
        try:
            clone.rgt("init", "--no-import")
            for attempt in ("import", "again"):
                start = time.perf_counter()
                imported = clone.rgt("import")
                seconds, skipped = time.perf_counter() - start, len(imported["skipped"])
                print(f"{attempt}: {imported['notes']}, {skipped} skipped, {imported['bytes']} bytes, {seconds:.1f} s")
            status = Path(f"/proc/{clone.rgt('daemon', 'status')['pid']}/status").read_text()
            print("peak memory:", *re.findall(r"VmHWM:\s+(.*)", status))
            answers = {name: sessions_by_git_ai(clone, args.git_ai.resolve(), name) for name in sample}
            expected = {name: sessions for name, sessions in answers.items() if sessions is not None}
            scores = [compare(clone, expected), compare(clone, expected, "--rev", "HEAD")]
        finally:
            clone.attempt("rgt", "daemon", "stop")
            clone.attempt(args.git_ai.resolve(), "bg", "shutdown")
    print(f"blame: {scores[0]}\nblame --rev: {scores[1]}")
    return 0 if skipped == 0 and all(score.holds() for score in scores) else 1


if __name__ == "__main__":
    sys.exit(main())
