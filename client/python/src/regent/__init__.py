"""Record an agent's prompts and tool calls in regent, so that `rgt why` can explain its edits.

Nothing here raises into the host or waits over a second for an event. Problems go to the `regent` logger.
"""

from ._effects import Effect, delegates, deletes, harmless, reads, replaces, runs, writes
from ._session import Call, Outcome, Session

__all__ = [
    "Call",
    "Effect",
    "Outcome",
    "Session",
    "delegates",
    "deletes",
    "harmless",
    "reads",
    "replaces",
    "runs",
    "writes",
]
