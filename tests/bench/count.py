"""Holds `rgt stats` against a count of its own, made from the raw transcripts and from `rgt blame`.

It imports the transcripts into a copy of the workspace, and fails if a total differs. It reads Claude Code's and Codex's
rows and Gemini CLI's documents. Lines written are only bounded: which lines of an edit are new is a matter of diffing.

    python3 tests/bench/count.py --bin target/release WORKSPACE TRANSCRIPTS
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scratch import Scratch, enrolled

TOKENS = ("input", "output", "cache_read", "cache_write")
CODEX_TOKENS = ("input_tokens", "cached_input_tokens", "output_tokens")
CODEX_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "patch_apply_end", "mcp_tool_call_end")


@dataclass
class Count:
    sessions: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    responses: dict[str, tuple[int, int, int, int]] = field(default_factory=dict)
    #: Every line of every call's input. No more than these can have been written.
    stated_lines: int = 0

    def call(self, name: str, arguments: object) -> None:
        if name not in self.calls:
            self.calls.add(name)
            self.stated_lines += json.dumps(arguments).count("\\n") + 1

    def response(self, name: str, tokens: tuple[int, int, int, int]) -> None:
        self.responses[name] = max(tokens, self.responses.get(name, tokens), key=lambda counts: counts[1])

    def claude(self, row: Any) -> None:
        if row["type"] == "progress" and isinstance(row["data"].get("message"), dict):
            row = row["data"]["message"]
        message = row.get("message")
        if row.get("type") != "assistant" or not isinstance(message, dict):
            return
        for block in message["content"]:
            if block["type"] == "tool_use":
                self.call(block["id"], block["input"])
        if message["model"] != "<synthetic>":
            names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            fresh, output, read, written = (message["usage"].get(name) or 0 for name in names)
            self.response(message["id"], (fresh, output, read, written))

    def codex(self, rows: list[Any]) -> None:
        """Takes each response as the growth of the running totals, which regent does not add up."""
        session = rows[0]["payload"]["id"]
        before: tuple[int, ...] = (0, 0, 0)
        self.sessions.add(rows[0]["payload"].get("session_id", session))
        for item in (row["payload"] for row in rows):
            # `exec` and `wait` only run a script. The calls that it makes are known by their ends.
            if item.get("type") in CODEX_CALLS and item.get("name") not in ("exec", "wait"):
                self.call(item["call_id"], item)
            elif item.get("type") == "token_count" and item.get("info"):
                total = item["info"]["total_token_usage"]
                now = tuple(total[name] for name in CODEX_TOKENS)
                # A resumed session starts its totals anew, at times with responses that have no row.
                if now < before:
                    last = item["info"]["last_token_usage"]
                    before = tuple(total[name] - last[name] for name in CODEX_TOKENS)
                gross, cached, output = (new - old for new, old in zip(now, before, strict=True))
                if now != before:
                    self.response(f"{session} {now}", (gross - cached, output, cached, 0))
                before = now

    def gemini(self, document: Any) -> None:
        self.sessions.add(document["sessionId"])
        for message in document["messages"]:
            for call in message.get("toolCalls", []):
                self.call(call["id"], call["args"])
            if used := message.get("tokens"):
                fresh = used["input"] - used["cached"] + used["tool"]
                self.response(message["id"], (fresh, used["output"] + used["thoughts"], used["cached"], 0))


def rows_of(text: str) -> Iterator[Any]:
    for line in text.split("\n"):
        try:
            yield json.loads(line)
        except json.JSONDecodeError:
            continue


def count_transcripts(folder: Path) -> Count:
    count = Count()
    for path in sorted(folder.rglob("*.json*")):
        text = path.read_text(errors="replace")
        if text.startswith("{\n"):
            count.gemini(json.loads(text))
            continue
        rows = list(rows_of(text))
        if rows and rows[0].get("type") == "session_meta":
            count.codex(rows)
            continue
        # A file may start with rows of the session that it continues.
        count.sessions.update([row["sessionId"] for row in rows if row.get("type") in ("user", "assistant")][-1:])
        for row in rows:
            count.claude(row)
    return count


def count_blame(scratch: Scratch) -> tuple[Counter[str], Counter[str]]:
    """Today's lines by session, and by top folder."""
    sessions: Counter[str] = Counter()
    folders: Counter[str] = Counter()
    for name in scratch.run("git", "ls-files", "-z", "-co", "--exclude-standard").split("\0")[:-1]:
        path = scratch.work / name
        if not path.is_file() or path.stat().st_size > 10**7 or b"\0" in path.read_bytes()[:8000]:
            continue
        for line in json.loads(scratch.run("rgt", "blame", "--json", "--no-git", f"./{name}"))["lines"]:
            if line["origin"] == "agent":
                sessions[line["session"]] += 1
                folders[name.partition("/")[0] if "/" in name else "."] += 1
    return sessions, folders


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("transcripts", type=Path)
    args = parser.parse_args()
    count = count_transcripts(args.transcripts)
    with enrolled(args.bin, args.workspace) as scratch:
        scratch.run("rgt", "import", str(args.transcripts.resolve()))
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            stats = json.loads(scratch.run("rgt", "stats", "--json"))
            seconds.append(time.perf_counter() - started)
        sessions, folders = count_blame(scratch)

    def agreeing(rows: str, counted: Counter[str]) -> tuple[int, int]:
        alive = {row["name"]: row["lines"]["alive"] for row in stats[rows]}
        return len(counted), sum(alive.get(name) == lines for name, lines in counted.items())

    total = stats["total"]
    pairs = {
        "sessions": (len(count.sessions), total["sessions"]),
        "calls": (len(count.calls), total["calls"]),
        "responses": (len(count.responses), total["tokens"]["responses"]),
        **{
            f"{name} tokens": (sum(tokens[at] for tokens in count.responses.values()), total["tokens"][name])
            for at, name in enumerate(TOKENS)
        },
        "lines alive": (sessions.total(), total["lines"]["alive"]),
        "sessions with these": agreeing("sessions", sessions),
        "folders with these": agreeing("folders", folders),
    }
    print(f"{'':22}{'counted':>16}{'rgt stats':>16}")
    for name, (counted, reported) in pairs.items():
        print(f"{name:22}{counted:16,}{reported:16,}{'' if counted == reported else '  differs'}")
    written = total["lines"]["written"]
    print(f"lines written: {written:,}, of {count.stated_lines:,} in the calls' input")
    print(f"rgt stats: {seconds[0] * 1000:.0f} ms at first, median {statistics.median(seconds) * 1000:.0f} ms")
    agrees = all(counted == reported for counted, reported in pairs.values())
    return 0 if agrees and sessions.total() <= written <= count.stated_lines else 1


if __name__ == "__main__":
    sys.exit(main())
