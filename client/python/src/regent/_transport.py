"""One event's way to the daemon: over its socket, or else through `rgt-send`, which starts it or spools."""

from __future__ import annotations

import itertools
import json
import logging
import math
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Mapping
from typing import Any

log = logging.getLogger("regent")

DEADLINE_SECONDS = 0.95
# The daemon has understood the event and will not take it, so a second try is of no use.
FINAL_ERRORS = (1001, 1005)
MAX_DEPTH = 32

_counter = itertools.count()


def default_home() -> str:
    if named := os.environ.get("REGENT_HOME"):
        return named
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support/regent")
    data = os.environ.get("XDG_DATA_HOME", "")
    return os.path.join(data if os.path.isabs(data) else os.path.expanduser("~/.local/share"), "regent")


def delivery_id() -> str:
    """A version 7 UUID. Spooled events are applied in the order of their ids."""
    count = f"{next(_counter) % 2**24:06x}"
    return str(uuid.UUID(f"{time.time_ns() // 10**6:012x}7{count[:3]}8{count[3:]}{os.urandom(6).hex()}"))


def plain(value: object, within: tuple[int, ...] = ()) -> Any:
    """The value as JSON can hold it. Anything else becomes text."""
    try:
        if isinstance(value, str):
            return value.encode(errors="replace").decode()  # A lone surrogate is not valid in UTF-8.
        if value is None or isinstance(value, int) or isinstance(value, float) and math.isfinite(value):
            return value
        if id(value) in within or len(within) > MAX_DEPTH:
            return "..."
        within += (id(value),)
        if isinstance(value, Mapping):
            return {plain(str(key)): plain(item, within) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, within) for item in value]
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return plain(os.fsdecode(value) if isinstance(value, os.PathLike) else str(value))
    except Exception:
        return f"<{type(value).__name__}>"


class Transport:
    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self._home = home or default_home()
        self._reported: set[str] = set()

    def send(self, event: Mapping[str, object]) -> None:
        deadline, delivery = time.monotonic() + DEADLINE_SECONDS, delivery_id()
        try:
            line = json.dumps(plain({**event, "delivery": delivery}), ensure_ascii=False).encode()
            if not self._ask(line, deadline):
                command = ["rgt-send", "generic", "--home", os.fspath(self._home), "--id", delivery]
                subprocess.run(command, input=line, capture_output=True, timeout=2 * DEADLINE_SECONDS, check=False)
        except Exception as error:
            self.report(f"an event was not recorded: {error}")

    def report(self, problem: str) -> None:
        """Logs each problem once."""
        if problem not in self._reported:
            self._reported.add(problem)
            log.warning("regent: %s", problem)

    def _ask(self, event: bytes, deadline: float) -> bool:
        """Whether the daemon has dealt with the event."""
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(max(deadline - time.monotonic(), 0))
                connection.connect(os.path.join(self._home, "regentd.sock"))
                connection.sendall(b'{"jsonrpc":"2.0","id":1,"method":"event","params":%s}\n' % event)
                connection.settimeout(max(deadline - time.monotonic(), 0.001))
                with connection.makefile("rb") as replies:
                    error = json.loads(replies.readline()).get("error")
        except (OSError, ValueError):
            return False
        if error and error.get("code") in FINAL_ERRORS:
            self.report(f"{error['message']}; {error['data']['cure']}")
            return True
        return not error
