"""One driver for each supported agent."""

from .base import Agent, Setup
from .claude import Claude
from .codex import Codex
from .gemini import Gemini
from .opencode import OpenCode

__all__ = ["AGENTS", "Agent", "Setup"]

AGENTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
}
