"""The command line of `run`."""

from __future__ import annotations

import argparse
import json
import os
import pwd
import shutil
import sys
import time
from pathlib import Path

from . import isolation, play, scenario, server
from .agents import AGENTS, Setup
from .install import DEFAULT_FOLDER, Release, install
from .model import ScriptedModel
from .process import RigError
from .recorder import export


def main() -> int:
    args = _parse_arguments()
    script = scenario.load(args.scenario)
    logs = args.home / ".agent-rig"
    shutil.rmtree(logs, ignore_errors=True)
    for folder in (args.workspace / script.start_in, logs, args.home / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    setup = Setup(
        bin_dir=args.agents_dir / "node_modules/.bin",
        workspace=args.workspace,
        cwd=args.workspace / script.start_in,
        home=args.home,
        log=logs / "agent.log",
        env=_environment(args),
        model=args.model,
        trust=not args.no_trust,
        denied_commands=script.denied_commands(),
    )
    agent = AGENTS[args.agent](setup)
    model = ScriptedModel(agent.translate)
    spool = logs / "hooks.jsonl"
    started = time.monotonic()
    try:
        if not (release := Release.named(args.agent)).version_in(args.agents_dir):
            install([release], args.agents_dir)
        isolation.leave_the_network()
        play.prepare_workspace(script, agent)
        if args.record:
            spool.touch()
            agent.install_recorder(spool, in_project=args.record_in == "project")
        with server.serve(model, logs / "model-requests.jsonl", args.latency) as url:
            sessions = play.play(script, agent, model, url, args.resume)
    except (RigError, OSError) as error:
        print(f"run: {error} (logs are in {logs})", file=sys.stderr)
        return 1
    if args.record:
        export.write_recording(agent, spool, args.record)
    print(json.dumps({"sessions": sessions, "seconds": round(time.monotonic() - started, 1)}))
    return 0


def _parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="run", description="Play a scenario through a real coding agent.")
    add = parser.add_argument
    add("--agent", required=True, choices=AGENTS)
    add("--scenario", required=True, type=path)
    add("--workspace", required=True, type=path, help="the project folder; created if missing")
    add("--home", required=True, type=path, help="a scratch HOME; created if missing")
    add("--agents-dir", type=path, default=DEFAULT_FOLDER, help="where agents are installed (default: target/agents)")
    add("--path-prepend", type=path, action="append", default=[], help="put a folder first on PATH")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="add to the agent's environment")
    add("--record", type=path, metavar="OUT", help="install a recorder hook and write the recording here")
    add("--record-in", choices=("user", "project"), default="user", help="where the recorder is configured")
    add("--resume", metavar="SESSION", help="begin by resuming this session")
    add("--model", help="a model name for the agent to ask for")
    add("--latency", type=float, default=0.2, help="seconds that the model takes to answer (default: 0.2)")
    add("--no-trust", action="store_true", help="decline the agent's trust prompts")
    args = parser.parse_args()
    if args.home == _real_home():
        parser.error("--home must be a scratch folder, not your real home")
    if not all("=" in pair for pair in args.env):
        parser.error("--env takes NAME=VALUE")
    return args


def _real_home() -> Path | None:
    """The account's home. A user id with no account, as in a container, has none."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()
    except KeyError:
        return None


def _environment(args: argparse.Namespace) -> dict[str, str]:
    """Builds the agent's whole environment. Nothing is inherited from the caller."""
    node = shutil.which("node")
    folders = [*args.path_prepend, *([Path(node).parent] if node else []), "/usr/bin", "/bin"]
    return {
        "HOME": str(args.home),
        "TMPDIR": str(args.home / "tmp"),
        "PATH": os.pathsep.join(dict.fromkeys(map(str, folders))),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        **dict(pair.split("=", 1) for pair in args.env),
    }
