"""Has a real agent resume from `rgt fork` and `rgt resume`, and checks what is sent to its model and recorded."""

from __future__ import annotations

import json
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .trial import Trial

NEW_PROMPT = "Carry on from here."
TRANSCRIPTS = (".claude/projects", ".codex/sessions", ".gemini/tmp", ".local/share/opencode")


@dataclass(frozen=True)
class Point:
    """A place in the scenario `to-fork`: the step that wrote a file."""

    file: str
    sent: tuple[str, ...]
    unsent: tuple[str, ...]
    later_file: str | None
    """With none, the whole session is resumed after its transcript was deleted."""


POINTS = (
    Point(
        "two.txt",
        ("Write one.", "text of one", "Finished one.", "text of two"),
        ("Finished two.", "Write three."),
        "three.txt",
    ),
    Point(
        "three.txt", ("Finished two.", "Help with the third."), ("The helper is done.", "Finished three."), "four.txt"
    ),
    Point(
        "four.txt", ("Scripted summary", "Write four.", "text of four"), ("text of five", "Finished four."), "five.txt"
    ),
    Point(
        "six.txt", ("Scripted summary", "Finished four.", "text of six"), ("Finished six.", "Write seven."), "seven.txt"
    ),
    Point("seven.txt", ("Finished four.", "Finished six.", "text of seven", "Finished seven."), (), None),
)


def faults(trial: Trial) -> list[str]:
    trial.run(
        "git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "--allow-empty", "-m", "Start"
    )
    trial.play("to-fork")
    return [f"from {point.file}: {fault}" for point in POINTS for fault in _faults_at(trial, point)]


def _faults_at(trial: Trial, point: Point) -> Iterator[str]:
    line = trial.json("blame", point.file)["lines"][0]
    if point.later_file:
        fork = trial.json("fork", line["step"])
    else:
        for kept_in in TRANSCRIPTS:
            shutil.rmtree(trial.home / kept_in, ignore_errors=True)
        fork = trial.json("resume", line["session"])
    folder, session = Path(fork["worktree"]), fork["session"]
    # The rig starts the agent in its own way, after whatever else the printed command does.
    for command in fork["command"].split(" && ")[1:-1]:
        trial.run_agent(*shlex.split(command), cwd=folder)
    trial.play("after-fork", "--resume", session, workspace=folder)

    requests = (trial.home / ".agent-rig/model-requests.jsonl").read_text().splitlines()
    # Agents also put side questions to the model, with only the last turns or none.
    request = max((text for text in requests if NEW_PROMPT in text and "text of new" not in text), key=len)
    yield from (f"the model was not sent {text!r}" for text in point.sent if text not in request)
    yield from (f"the model was sent {text!r}" for text in (*point.unsent, f"{trial.workspace}/one") if text in request)
    calls, results = (sorted(_ids(json.loads(request), kind)) for kind in (_CALLS, _RESULTS))
    if not calls or calls != results:
        yield f"the calls {calls} have the results {results}"

    if point.later_file and (folder / point.later_file).exists():
        yield f"the fork has {point.later_file}"
    if trial.json("blame", point.file, cwd=folder)["lines"][0].get("step") != line["step"]:
        yield "its line has lost its origin"
    new = trial.json("blame", "new.txt", cwd=folder)["lines"][0]
    if (new.get("session"), new.get("prompt")) != (session, NEW_PROMPT):
        yield f"the new line is {new}"
    trial.json("import", cwd=folder)
    steps = trial.json("log", "--session", session, cwd=folder)["steps"]
    if [step["secondary_parent"] for step in steps] != [line["step"]]:
        yield f"the new session's steps are {[(step['tool'], step['secondary_parent']) for step in steps]}"


_CALLS = ("tool_use", "function_call", "custom_tool_call", "functionCall")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output", "functionResponse")


def _ids(value: Any, kinds: tuple[str, ...], key: str = "") -> Iterator[str]:
    """The ids of the calls, or of the results, in a request of any dialect."""
    if isinstance(value, list):
        for item in value:
            yield from _ids(item, kinds)
    elif isinstance(value, dict) and (key in kinds or value.get("type") in kinds):
        yield value.get("tool_use_id") or value.get("call_id") or value.get("id") or value["name"]
    elif isinstance(value, dict):
        for name, child in value.items():
            yield from _ids(child, kinds, name)
