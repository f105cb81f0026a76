#!/usr/bin/env python3
"""Times `rgt search` and `rgt find` from spawn to exit, beside ripgrep over the same transcripts.

The queries are drawn from the transcripts by a seed, and the table says how many had a hit.
With `--steps`, the history is generated.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

from scratch import Scratch, enrolled

STEPS_IN_A_SESSION = 50


def blocks(file: Path) -> Iterator[dict[str, Any]]:
    """Those of the rows in Claude Code's format."""
    for line in file.read_text(errors="replace").split("\n"):
        try:
            content = json.loads(line)["message"]["content"]
        except (ValueError, KeyError, TypeError):
            continue
        yield from content if isinstance(content, list) else []


def sample(folder: Path, chance: random.Random) -> tuple[list[str], list[str]]:
    """The thinking of some sessions, and the files that their calls wrote."""
    files = sorted(folder.rglob("*.jsonl"))
    said: list[str] = []
    written: dict[str, str] = {}
    for file in chance.sample(files, min(len(files), 60)):
        for block in blocks(file):
            if block.get("type") == "thinking":
                said.append(block["thinking"])
            elif block.get("name") == "Write" and re.search(r"\.(go|py|rs|ts)$", block["input"].get("file_path", "")):
                written[block["id"]] = block["input"].get("content", "")
            elif block.get("is_error"):
                written.pop(block.get("tool_use_id", ""), None)
    return said, [code for code in written.values() if code.count("\n") >= 6]


def queries(said: list[str], written: list[str], chance: random.Random) -> dict[str, Callable[[], list[str]]]:
    """For each kind, a way to draw `rgt`'s arguments."""
    text = "\n".join(said)
    counts = Counter(re.findall(r"(?<!\w)[a-z]{3,}(?!\w)", text))
    common, rare = [word for word, _ in counts.most_common(20)], [word for word, n in counts.items() if n <= 2]
    identifiers = re.findall(r"\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\b", text)
    calls = re.findall(r"\b[a-z]+\.[A-Za-z]+\(", text)
    sentences = [words for line in text.split("\n") if len(words := line.split()) >= 8]

    def phrase() -> list[str]:
        words = chance.choice(sentences)
        start = chance.randrange(len(words) - 3)
        return words[start : start + 4]

    def code() -> str:
        lines = [line for line in chance.choice(written).split("\n") if line.strip()]
        start = chance.randrange(max(1, len(lines) - 5))
        return "\n".join(lines[start : start + 6])

    def renamed(snippet: str) -> str:
        return snippet.replace(max(re.findall(r"\w+", snippet), key=len), "other", 1)

    return {
        "common word": lambda: ["search", chance.choice(common)],
        "rare word": lambda: ["search", chance.choice(rare or common)],
        "beginning": lambda: ["search", chance.choice(list(counts))[:4]],
        "identifier": lambda: ["search", chance.choice(identifiers)],
        "punctuation": lambda: ["search", chance.choice(calls)],
        "two words": lambda: ["search", " ".join(chance.sample(chance.choice(sentences), 2))],
        "phrase": lambda: ["search", " ".join(phrase())],
        "absent": lambda: ["search", f"{chance.choice(common)} zq{chance.getrandbits(32):x}"],
        "code, rewrapped": lambda: ["find", " ".join(code().split())],
        "code, changed": lambda: ["find", renamed(code())],
    }


def generate(folder: Path, steps: int, chance: random.Random) -> None:
    """A year of sessions, whose words are as unevenly used as a language's."""
    words = ["".join(chance.choices("etaoinshrdlcumwfgypb", k=chance.randint(3, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def some(count: int) -> list[str]:
        return chance.choices(words, cum_weights=weights, k=count)

    def statement() -> str:
        return "{}_{} = {}.{}({}, {})".format(*some(6))

    for session in range(steps // STEPS_IN_A_SESSION):
        rows: list[tuple[str, object]] = []
        for step in range(STEPS_IN_A_SESSION):
            if step % 10 == 0:
                rows.append(("user", " ".join(some(25))))
            code = "".join(f"{statement()}\n" for _ in range(8))
            tool, arguments = [
                ("Write", {"file_path": f"/app/{session % 40}/{step}.py", "content": code}),
                ("Bash", {"command": "grep -r {} {}".format(*some(2))}),
                ("Read", {"file_path": "/app/main.py"}),
            ][step % 3]
            call, thought = f"toolu_{session}_{step}", " ".join([*some(40), statement()])
            rows.append(("assistant", [{"type": "thinking", "thinking": thought}]))
            rows.append(("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]))
            rows.append(("user", [{"type": "tool_result", "tool_use_id": call, "content": "done"}]))
        start = datetime.now(UTC) - timedelta(days=1 + 365 * session * STEPS_IN_A_SESSION / steps)
        with (folder / f"{session}.jsonl").open("w") as file:
            for n, (kind, content) in enumerate(rows):
                row = {"type": kind, "uuid": f"{session}-{n}", "sessionId": f"s{session}", "cwd": "/app"}
                stamp = (start + timedelta(seconds=n)).isoformat()
                print(json.dumps(row | {"timestamp": stamp, "message": {"role": kind, "content": content}}), file=file)


def timed(scratch: Scratch, *argv: str) -> tuple[float, bytes]:
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=scratch.work, env=scratch.env, stdout=subprocess.PIPE, check=False)
    return (time.perf_counter() - started) * 1000, done.stdout


def measure(scratch: Scratch, transcripts: Path, count: int, chance: random.Random) -> None:
    print(f"import        {timed(scratch, 'rgt', 'import', str(transcripts))[0] / 1000:.1f} s")
    print(f"first search  {timed(scratch, 'rgt', 'search', 'first')[0] / 1000:.1f} s")
    size = sum(file.stat().st_size for file in scratch.regent_home.glob("projects/*/search.db*"))
    print(f"search index  {size / 1e6:.1f} MB, for {scratch.call('status')['steps']} steps\n")
    print(f"{'':16} {'median ms':>9} {'worst':>7} {'ripgrep':>8} {'times':>6} {'with hits':>10}")
    ripgrep = shutil.which("rg")
    for kind, draw in queries(*sample(transcripts, chance), chance).items():
        drawn = [draw() for _ in range(count)]
        runs = [timed(scratch, "rgt", command, "--json", "--", text) for command, text in drawn]
        # Counting prints next to nothing, which is ripgrep's best case for a question about all matches.
        texts = [max(text.split(), key=len) for _, text in drawn[:5]]
        peers = [timed(scratch, ripgrep, "-icF", "--", text, str(transcripts))[0] for text in texts if ripgrep]
        times, found = [ms for ms, _ in runs], sum(bool(json.loads(answer)["hits"]) for _, answer in runs)
        own, peer = statistics.median(times), statistics.median(peers or [float("nan")])
        print(f"{kind:16} {own:9.1f} {max(times):7.1f} {peer:8.1f} {peer / own:6.1f} {f'{found}/{count}':>10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with rgt and regentd")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--queries", type=int, default=21, help="of each kind")
    parser.add_argument("--steps", type=int, help="generate a history of so many steps")
    parser.add_argument("workspace", type=Path, nargs="?", help="it is copied")
    parser.add_argument("transcripts", type=Path, nargs="?")
    args = parser.parse_args()
    if bool(args.steps) == bool(args.transcripts):
        parser.error("give either a workspace and its transcripts, or --steps")
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as generated, enrolled(args.bin, args.workspace) as scratch:
        if args.steps:
            generate(Path(generated), args.steps, chance)
        measure(scratch, (args.transcripts or Path(generated)).resolve(), args.queries, chance)


if __name__ == "__main__":
    main()
