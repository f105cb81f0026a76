// The page's pure parts: lanes and diffs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "../src/parts/lanes";
import { parseDiff } from "../src/parts/patch";
import type { Step } from "../src/protocol";

function step(id: string, session: string | null, more: Partial<Step> = {}): Step {
  const blank = { summary: null, outcome: null, parent: null, secondary_parent: null, changes: [], imported: false };
  return { ...blank, origin: session ? "agent" : "outside", step: id, session, turn: session, ...more };
}

test("a fork branches from its source's step, in a column of its own", () => {
  const {
    rows,
    lanes: [source, fork],
  } = layOut([step("a2", "a", { parent: "a1" }), step("b1", "b", { secondary_parent: "a1" }), step("a1", "a")]);
  assert.ok(source && fork);
  assert.equal(fork.source, source);
  assert.equal(rows[fork.bottom]?.step.step, "a1");
  assert.deepEqual([source.column, fork.column], [0, 1]);
});

test("a change that was no call's stands under no agent's prompt", () => {
  const { rows } = layOut([step("a2", "a"), step("typed", null), step("a1", "a")]);
  assert.deepEqual(
    rows.filter((row) => row.kind === "prompt").map((row) => row.step.step),
    ["a2", "typed", "a1"],
  );
});

test("a diff's names are read as git quotes them, and its lines are never taken for headers", () => {
  const rows = parseDiff(
    [
      "diff --git a/a b/c.txt b/a b/c.txt",
      "--- a/a b/c.txt",
      "+++ b/a b/c.txt",
      "@@ -7 +9 @@",
      "--- old\r",
      "+++ new",
      'diff --git "a/\\042%\\303\\251" "b/\\042%\\303\\251"',
      "deleted file mode 100644",
      "diff --git a/old b/longer name",
      "rename from old",
      "rename to longer name",
    ].join("\n"),
  );
  assert.deepEqual(
    rows.map((row) =>
      row.kind === "file"
        ? [row.file.path, ...row.file.remarks]
        : row.kind === "gap"
          ? []
          : [row.text, row.before, row.after],
    ),
    [
      ["a b/c.txt"],
      ["-- old", 7, undefined],
      ["++ new", undefined, 9],
      ['"%é', "deleted file"],
      ["longer name", "rename from old"],
    ],
  );
});
