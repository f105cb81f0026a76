"""Times `rgt pull`, and what a large team's records cost a clone that has pulled them.

Usage: team.py BINARIES [--teammates 100] [--sessions 10000] [--files 1000]

One clone records all the sessions and pushes them. Its records are then dealt out to one ref for each teammate.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from scratch import Scratch

ROUNDS = 5
SESSIONS_IN_A_COMMIT = 20


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work: Callable[[], object], rounds: int = ROUNDS) -> float:
    return 1000 * statistics.median(seconds(work) for _ in range(rounds))


def function(name: str) -> str:
    return f"fn {name}(cart: &Cart) -> Total {{\n    check(cart)?;\n\n    total_of(cart, {name}_rate())\n}}\n\n"


def git(repository: Path, clone: Scratch, *argv: str, given: str = "") -> str:
    command = ["git", f"--git-dir={repository}", *argv]
    return subprocess.run(command, env=clone.env, input=given, check=True, stdout=subprocess.PIPE, text=True).stdout


def record(clone: Scratch, number: int, file: int) -> None:
    """One session, which puts a function into a file."""
    path, old = clone.work / f"src/{file % 30}/part{file}.rs", f"fn by_hand_{file}_{number % 10}("
    new = function(f"feature_{number}") + old
    common = {"session_id": f"{number:08x}-session", "prompt_id": f"turn-{number}"}
    call = common | {
        "tool_name": "Edit",
        "tool_use_id": f"toolu_{number:024}",
        "tool_input": {"file_path": str(path), "old_string": old, "new_string": new},
    }
    clone.hook("UserPromptSubmit", prompt=f"Add feature {number}, and keep the totals as they are.", **common)
    clone.hook("PreToolUse", **call)
    path.write_text(path.read_text().replace(old, new))
    clone.hook("PostToolUse", tool_response={}, **call)
    clone.hook("SessionEnd", **common)


def commit(clone: Scratch) -> None:
    clone.run("git", "add", "--all")
    clone.run("git", "commit", "--quiet", "--allow-empty", "--message", "Work")


def deal(remote: Path, clone: Scratch, teammates: int) -> None:
    name = git(remote, clone, "for-each-ref", "--format=%(refname)", "refs/regent").strip()
    records = git(remote, clone, "ls-tree", name).splitlines(keepends=True)
    for teammate in range(teammates):
        tree = git(remote, clone, "mktree", given="".join(records[teammate::teammates])).strip()
        tip = git(remote, clone, "commit-tree", "-m", "Share records", tree).strip()
        git(remote, clone, "update-ref", f"refs/regent/{teammate:016x}", tip)
    git(remote, clone, "update-ref", "-d", name)
    git(remote, clone, "gc", "--quiet", "--prune=now")


def costs(clone: Scratch) -> dict[str, float]:
    path = str(clone.work / "src/0/part0.rs")

    def start() -> None:
        clone.run("rgt", "blame", "--no-git", path)

    def switch() -> None:
        for branch in ("older", "main"):
            clone.run("git", "switch", "--quiet", branch)
            clone.call("log", limit=1)

    starts = []
    for _ in range(ROUNDS):
        clone.run("rgt", "daemon", "stop")
        starts.append(1000 * seconds(start))
    clone.connect()
    pid = json.loads(clone.run("rgt", "daemon", "status", "--json"))["pid"]
    return {
        "start of the daemon and first blame, ms": statistics.median(starts),
        "memory then, MB": int(clone.run("ps", "-o", "rss=", "-p", str(pid))) / 1024,
        "rgt blame, ms": median_ms(start, 50),
        "first switch to a branch and back, ms": 1000 * seconds(switch),
        "later ones, ms": median_ms(switch),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("--teammates", type=int, default=100)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=1_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as daemons:
        root = Path(folder).resolve()
        remote, plain = root / "remote.git", root / "plain.git"
        team, newcomer, reader = (Scratch(root / name, args.binaries.resolve()) for name in ("team", "new", "reader"))
        for clone in (team, newcomer, reader):
            daemons.callback(clone.run, "rgt", "daemon", "stop")
        for bare in (remote, plain):
            git(bare, team, "init", "--quiet", "--bare", "--initial-branch=main")

        for file in range(args.files):
            path = team.work / f"src/{file % 30}/part{file}.rs"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(function(f"by_hand_{file}_{place}") for place in range(10)))
        team.run("git", "init", "--quiet", "--initial-branch=main")
        team.run("git", "remote", "add", "origin", remote.as_uri())
        commit(team)
        team.enrol()
        for number in range(args.sessions):
            record(team, number, number * 7 % args.files)
            if number % SESSIONS_IN_A_COMMIT == SESSIONS_IN_A_COMMIT - 1:
                commit(team)
        commit(team)
        team.run("git", "push", "--quiet", "origin", "main")
        print(f"first push of {args.sessions} sessions: {seconds(lambda: team.run('rgt', 'push', '--yes')):.1f} s")
        print(f"a push with nothing new: {median_ms(lambda: team.run('rgt', 'push')):.0f} ms")
        team.run("rgt", "daemon", "stop")
        deal(remote, team, args.teammates)

        for clone in (newcomer, reader):
            clone.run("git", "clone", "--quiet", remote.as_uri(), ".")
            clone.enrol()
        reader.run("git", "branch", "older", "HEAD~5")
        before = costs(reader)
        started, pulled = time.perf_counter(), json.loads(reader.run("rgt", "pull", "--json"))
        print(f"first pull, from {pulled['clones']} clones: {time.perf_counter() - started:.1f} s")
        lines = args.sessions * len(function("any").splitlines())
        print(f"it took {pulled['sessions']} sessions, and explained {pulled['lines']} of their {lines} lines")
        for (name, old), new in zip(before.items(), costs(reader).values(), strict=True):
            print(f"{name}: {old:.1f} before, {new:.1f} after")

        def fetch() -> None:
            git(plain, reader, "fetch", "--quiet", remote.as_uri(), "+refs/regent/*:refs/regent/*")

        fetch()
        fetches, pulls = [], []
        for number in range(args.sessions, args.sessions + ROUNDS):
            record(newcomer, number, 0)
            commit(newcomer)
            newcomer.run("git", "push", "--quiet")
            newcomer.run("rgt", "push", "--yes")
            reader.run("git", "pull", "--quiet")
            reader.call("log", limit=1)
            fetches.append(1000 * seconds(fetch))
            pulls.append(1000 * seconds(lambda: reader.run("rgt", "pull")))
            if f"Add feature {number}," not in reader.run("rgt", "blame", "--json", "src/0/part0.rs"):
                raise SystemExit("the new session's lines were not found")
        print(f"one new session: git fetch {statistics.median(fetches):.0f} ms, rgt pull {statistics.median(pulls):.0f} ms")


if __name__ == "__main__":
    main()
