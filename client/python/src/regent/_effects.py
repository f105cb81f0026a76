"""What a call says that it will do. The more it says, the surer regent is of the lines that are its own."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Effect:
    """Fields of a `call` event. Add effects together for a call that changes several files."""

    fields: dict[str, Any]

    def __add__(self, other: Effect) -> Effect:
        if "writes" not in self.fields or "writes" not in other.fields:
            return Effect({})  # The format has no way to say both, so the call may have done anything.
        return Effect({"writes": [*self.fields["writes"], *other.fields["writes"]]})


def writes(path: Path, content: str | None = None) -> Effect:
    """The call writes this file, with this as its whole text if that is known."""
    return Effect({"writes": [{"path": path, "content": content}]})


def replaces(path: Path, old: str, new: str, *, every: bool = False) -> Effect:
    """The call replaces the first `old` in this file, or every one."""
    return Effect({"writes": [{"path": path, "old": old, "new": new, "all": every}]})


def deletes(path: Path) -> Effect:
    """The call removes this file."""
    return Effect({"writes": [{"path": path, "delete": True}]})


def reads(path: Path) -> Effect:
    """The call reads this file, and writes none."""
    return Effect({"reads": path})


def runs(command: str) -> Effect:
    """The call gives this command to a shell in the session's folder."""
    return Effect({"command": command})


def delegates(task: str) -> Effect:
    """The call starts a subagent with this task. See `Call.subagent`."""
    return Effect({"task": task})


def harmless() -> Effect:
    """The call writes no file."""
    return Effect({"writes": []})
