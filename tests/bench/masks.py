#!/usr/bin/env python3
"""Record real transcripts, and list what was masked in them, so that false masks can be counted.

    masks.py --bin target/release --list masks.tsv TRANSCRIPT...

The list has each distinct masked text once, with its kind, its count and what stood before it. It may hold real
secrets. Exits 1 if a byte outside the masks changed, or a row is no longer JSON.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scratch import Scratch, enrolled

MASK = re.compile(r"\[masked:([a-z-]+)\]")


def recorded(scratch: Scratch, transcript: Path, session: str) -> str:
    """The transcript as the store has it. A step names the last link of its chain."""
    fields = {"session_id": session, "transcript_path": str(transcript.resolve())}
    scratch.hook("SessionStart", **fields)
    scratch.call("status")
    scratch.hook("PostToolUse", tool_name="Glob", tool_use_id=session, **fields)
    link, chunks = scratch.call("cat", id=session)["content"]["transcript"], []
    while link:
        content = scratch.call("cat", id=link)["content"]
        chunks.append(scratch.call("cat", id=content["rows"])["content"])
        link = content["prev"]
    scratch.hook("SessionEnd", **fields)
    return "".join(reversed(chunks))


def masks(original: str, masked: str) -> Iterator[tuple[str, str, str]]:
    """Each mask's kind, the text that it hides, and the text before it."""
    parts = MASK.split(masked)
    match = re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), original, re.DOTALL)
    if match is None:
        raise ValueError(f"a row changed outside its masks: {masked[:200]}")
    for kind, hidden, before in zip(parts[1::2], match.groups(), parts[::2], strict=False):
        yield kind, hidden, before[-50:]


def is_json(row: str) -> bool:
    try:
        json.loads(row)
    except ValueError:
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds the three programs")
    parser.add_argument("--list", type=Path, required=True, help="where to write the list")
    parser.add_argument("transcripts", nargs="+", type=Path)
    args = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    contexts: dict[tuple[str, str], str] = {}
    size = rows = changed = broken = 0
    with enrolled(args.bin) as scratch:
        for number, path in enumerate(args.transcripts):
            size += path.stat().st_size
            originals = path.read_bytes().decode().split("\n")
            for original, masked in zip(originals, recorded(scratch, path, f"s{number}").split("\n"), strict=False):
                rows += bool(masked)
                if masked and masked != original:
                    changed += 1
                    broken += is_json(original) and not is_json(masked)
                    for kind, hidden, before in masks(original, masked):
                        counts[kind, hidden] += 1
                        contexts.setdefault((kind, hidden), before)
    args.list.write_text("".join(f"{key[0]}\t{n}\t{contexts[key]}\t{key[1]}\n" for key, n in counts.most_common()))
    print(f"{len(args.transcripts)} transcripts, {size / 1e6:.0f} MB, {rows} rows, {changed} changed, {broken} broken")
    print(f"{counts.total()} masks of {len(counts)} distinct texts")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
