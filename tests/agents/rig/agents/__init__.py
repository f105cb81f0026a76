"""One driver for each supported agent."""

from .base import Agent, Setup
from .claude import Claude
from .cline import Cline
from .codex import Codex
from .copilot import Copilot
from .gemini import Gemini
from .opencode import OpenCode
from .pi import Pi

__all__ = ["AGENTS", "Agent", "Setup"]

AGENTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "cline": Cline,
    "copilot": Copilot,
    "pi": Pi,
}
