"""Times `rgt report`, and checks it against counts that are made without it.

    report.py RANGE…    in an enrolled scratch clone with no changes, with `rgt` on the PATH

It asks for the report first, and then checks the range's end out. Git's porcelain says which lines the range adds, and
their authors are read from plain `rgt blame`, which looks up what the recorder stored and knows nothing of commits.
Start far from that end, so that the report is about files that regent has never seen. A checkout also follows imported
lines that were moved, so blame may know more. It fails if the lines are not git's, or the report names another author.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from collections import Counter

Place = tuple[str, int]
Author = tuple[str, str | None, str]
PROMPT_CHARS = 200


def run(*argv: str) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace")


def added_lines(base: str, head: str) -> dict[str, list[int]]:
    added: dict[str, list[int]] = {}
    for patch in ("\n" + run("git", "-c", "core.quotePath=false", "diff", "-M", base, head)).split("\ndiff --git ")[1:]:
        header, *hunks = re.split(r"\n@@ -\S+ \+(\d+).*", patch)
        name = re.search(r"^\+\+\+ b/([^\t\n]*)", header, re.MULTILINE)
        for first, body in zip(hunks[::2], hunks[1::2], strict=True):
            kept = [line for line in body.split("\n")[1:] if not line.startswith(("-", "\\"))]
            new = [number for number, line in enumerate(kept, int(first)) if line.startswith("+")]
            if name and new:
                added.setdefault(name[1], []).extend(new)
    return added


def blamed(added: dict[str, list[int]]) -> dict[Place, Author]:
    authors = {}
    for path, numbers in added.items():
        lines = json.loads(run("rgt", "blame", "--no-git", "--json", path))["lines"]
        for number in numbers:
            line = lines[number - 1]
            authors[path, number] = (line["origin"], line["session"], line["prompt"] or "")
    return authors


def check(revisions: str) -> bool:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        report = json.loads(run("rgt", "report", "--json", revisions))
        seconds.append(time.perf_counter() - start)
    reported = {
        (file["path"], number): (part["origin"], part["session"], (part["prompt"] or "")[:PROMPT_CHARS])
        for part in report["prompts"] + report["others"]
        for file in part["files"]
        for first, last in file["ranges"]
        for number in range(first, last + 1)
    }
    run("git", "checkout", "--quiet", "--detach", report["head"])
    expected = blamed(added_lines(report["base"], report["head"]))
    origins = Counter(origin for origin, _, _ in expected.values())
    unknown = {place for place, (origin, _, _) in reported.items() if origin == "baseline"}
    missed = sum(1 for place in expected if place in unknown and expected[place][0] != "baseline")
    differing = [place for place in expected if place not in unknown and reported.get(place) != expected[place]]
    print(f"{revisions}: {report['commits']} commits, {len(report['files'])} files, {len(report['prompts'])} prompts")
    print(f"  time     first {seconds[0]:.2f} s, median {sorted(seconds)[2]:.2f} s")
    print(f"  report   {report['lines']}")
    print(f"  counted  added {len(expected)}, {dict(origins)}")
    print(f"  lines    {len(differing)} with another origin, session or prompt; {missed} that only blame explains")
    for place in differing[:10]:
        print(f"    {place}: report {reported.get(place)!s:.80}, blame {expected[place]!s:.80}")
    return not differing and reported.keys() == expected.keys() and report["lines"]["added"] == len(expected)


if __name__ == "__main__":
    sys.exit(0 if sum(not check(revisions) for revisions in sys.argv[1:]) == 0 else 1)
