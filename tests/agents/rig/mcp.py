"""Has a real agent list `rgt mcp` among its servers, and ask it for the prompt behind a line."""

from __future__ import annotations

from .install import RIG
from .trial import Trial

# How the answer quotes the first session's prompt. Nothing else puts the mark before it.
ANSWER = "> Create retry.py, and wait seven seconds"
# What `AGENT mcp list` says of the server. Only Gemini CLI and OpenCode start it to list it in a new folder.
LISTED = {"claude": "", "codex": "enabled", "gemini": "Connected", "opencode": "connected", "copilot": ""}
# The tool's name, for each agent whose driver can have it called.
WHY = {
    "claude": "mcp__regent__why",
    "codex": "mcp__regent__why",
    "gemini": "mcp_regent_why",
    "opencode": "regent_why",
    "copilot": "regent-why",
}


def faults(trial: Trial) -> list[str]:
    trial.run("rgt", "init", "--agent", trial.agent, "--mcp")
    found = _call_faults(trial) if trial.agent in WHY else []
    if trial.agent in LISTED:
        listing = trial.run_agent(trial.agent, "mcp", "list", cwd=trial.workspace)
        if not any("regent" in line and LISTED[trial.agent] in line for line in listing.splitlines()):
            found.append(f"`mcp list` says: {listing.strip()[-400:]}")
    return found


def _call_faults(trial: Trial) -> list[str]:
    scenario = trial.home / "mcp.json"
    scenario.write_text((RIG / "scenarios/mcp.json").read_text().replace(WHY["claude"], WHY[trial.agent]))
    trial.play(str(scenario.with_suffix("")))
    found = []
    if ANSWER not in (trial.home / ".agent-rig/model-requests.jsonl").read_text():
        found.append("the model was not sent the prompt behind the line")
    if unknown := [session["commands"] for session in trial.json("audit")["sessions"] if session["opaque"]]:
        found.append(f"the call is not known to be read-only: {unknown}")
    return found
