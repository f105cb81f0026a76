"""Runs real agents with regent's own hooks, then checks what blame says of every line."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import forks, mcp
from .agents import AGENTS
from .install import DEFAULT_FOLDER, TARGET, Release, install
from .process import RigError
from .trial import Trial

NO_AGENT = ""
FORKS = "to-fork"
MCP = "mcp"

# For each scenario of the rig: the start of the prompt behind each line.
EXPECTED: dict[str, dict[str, list[str]]] = {
    "basic": {"greet.py": ["Create greet.py", "Use an f-string"], "notes.txt": [NO_AGENT] * 2},
    "person-edit": {"greet.py": [NO_AGENT, "Create greet.py", "Use an f-string"]},
    "overwrite": {"notes.txt": [NO_AGENT, "Rewrite notes.txt"]},
    "compact": {f"{name}.txt": [f"Create {name}.txt"] for name in "abc"},
    "resume-fork": {f"{name}.txt": [f"Create {name}.txt"] for name in "abc"},
    "subdirectory": {"pkg/greet.py": [NO_AGENT, "Use an"], "pkg/deep/x.txt": ["Use an"], "pkg/y.txt": ["Use an"]},
    "failed-call": {"build.log": ["Fix the farewell"], "greet.py": [NO_AGENT] * 2},
    "denied-call": {"notes.txt": [NO_AGENT] * 2, "todo.txt": ["Add a todo"]},
    "shell-edit": {"greet.py": [NO_AGENT, "Say Hi"], "NOTES.md": [NO_AGENT] * 2},
    "parallel-calls": {f"{name}.txt": ["Create four files"] for name in "abcd"},
    "interrupted-call": {"gen.txt": ["Run the slow generator"], "todo.txt": ["Add a todo"]},
    "background-shell": {"late.txt": ["Start the generator"], "todo.txt": ["Add a todo"]},
    "subagent": {"greet.py": [NO_AGENT, "Delegate the f-string"]},
    "late-subagent": {"report.txt": ["Delegate the report"], "a.txt": ["Meanwhile"]},
}


def main() -> int:
    args = _parse_arguments()
    try:
        install(args.releases, args.agents_dir)
    except RigError as error:
        print(f"check: {error}", file=sys.stderr)
        return 1
    runs = []
    for release in args.releases:
        print(release.agent, release.version_in(args.agents_dir), flush=True)
        for scenario in args.scenario or [*EXPECTED, FORKS, MCP]:
            if reason := AGENTS[release.agent].cannot_play.get(scenario):
                print(f"{release.agent} {scenario}: skipped, since {reason}")
            else:
                runs.append((release.agent, scenario))
    right = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for (agent, scenario), faults in zip(runs, pool.map(lambda run: _faults(args, *run), runs), strict=True):
            print(f"{agent} {scenario}:", "\n  ".join(["WRONG", *faults]) if faults else "right", flush=True)
            right += not faults
    print(f"{right} of {len(runs)} runs right")
    return 0 if right == len(runs) else 1


def _parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="check", description=__doc__)
    add = parser.add_argument
    add("releases", nargs="+", type=Release.named, metavar="AGENT[@VERSION]", help="default version: pins.json")
    add("--bin", type=path, default=TARGET / "debug", help="where rgt is (default: target/debug)")
    add("--agents-dir", type=path, default=DEFAULT_FOLDER, help="where to install (default: target/agents)")
    add("--scenario", action="append", choices=[*EXPECTED, FORKS, MCP], help="default: all")
    add("--jobs", type=int, default=2, help="runs at a time (default: 2)")
    add("--keep", type=path, metavar="DIR", help="leave each run's workspace and home in a new folder here")
    args = parser.parse_args()
    if not (args.bin / "rgt").exists():
        parser.error(f"{args.bin} has no rgt: run `cargo build`, or pass --bin")
    if len({release.agent for release in args.releases}) < len(args.releases):
        parser.error("name each agent once")
    return args


def _faults(args: argparse.Namespace, agent: str, scenario: str) -> list[str]:
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
        return _play(args, agent, scenario, Path(tempfile.mkdtemp(prefix=f"{agent}-{scenario}-", dir=args.keep)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        return _play(args, agent, scenario, Path(scratch).resolve())


def _play(args: argparse.Namespace, agent: str, scenario: str, scratch: Path) -> list[str]:
    workspace, home = scratch / "workspace", scratch / "home"
    workspace.mkdir()
    home.mkdir()
    trial = Trial(agent, args.bin, args.agents_dir, workspace, home)
    try:
        trial.run("git", "init", "--quiet")
        trial.run("rgt", "init", "--agent", agent)
        if scenario == FORKS:
            return forks.faults(trial)
        if scenario == MCP:
            return mcp.faults(trial)
        trial.play(scenario)
        return [
            fault
            for path in EXPECTED[scenario]
            for fault in _wrong_lines(agent, scenario, path, trial.run("rgt", "blame", path, "--json"))
        ]
    except subprocess.CalledProcessError as error:
        return [f"{error}: {(error.stderr or error.stdout).strip()[-400:]}"]
    finally:
        subprocess.run(["rgt", "daemon", "stop"], env=trial.env, capture_output=True, check=False)


def _wrong_lines(agent: str, scenario: str, path: str, blame: str) -> list[str]:
    lines, wrong = json.loads(blame)["lines"], []
    for number, prompt in enumerate(EXPECTED[scenario][path], 1):
        line = lines[number - 1] if number <= len(lines) else {}
        if prompt == NO_AGENT:
            right = line.get("origin") in ("outside", "baseline")
        else:
            is_its = line.get("origin") == "agent" and line.get("agent") == agent
            right = is_its and (line.get("prompt") or "").startswith(prompt)
        if not right:
            wrong.append(f"{path}:{number}: expected {prompt or 'no agent'!r}, got {line}")
    return wrong
