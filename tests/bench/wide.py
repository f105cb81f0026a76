#!/usr/bin/env python3
"""Time every command, RPC method, LSP request, MCP tool and page, on small and on hard inputs.

    wide.py --bin target/release [SCENE...] [--only 'rgt log,hooks'] [--keep DIR]

small, year and decade are histories of 300, 100,000 and 1,000,000 steps, recorded through hooks. Making the last two
takes minutes and an hour, so --keep saves them for the next run. Times are in milliseconds.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path

from width.clock import Table
from width.scenes import SCENES, Stage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"by default all: {', '.join(SCENES)}")
    parser.add_argument("--bin", type=Path, required=True, help="the folder with regent's programs")
    parser.add_argument("--only", default="", help="time only what has one of these in its name")
    parser.add_argument("--keep", type=Path, help="a folder in which long histories are kept")
    parser.add_argument("--tree", type=Path, help="a git repository for large-tree; by default one is made up")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(SCENES):
        parser.error(f"no such scene: {', '.join(unknown)}")
    table = Table(options.only)
    print(f"{'':<56}{'median':>10}{'p99':>10}{'first':>10}{'runs':>6}")
    with tempfile.TemporaryDirectory() as temporary:
        folder, tree = (options.keep or Path(temporary)).resolve(), options.tree and options.tree.resolve()
        for table.scene in options.scenes or SCENES:
            SCENES[table.scene](Stage(table, options.bin.resolve(), folder, random.Random(options.seed), tree))


if __name__ == "__main__":
    main()
