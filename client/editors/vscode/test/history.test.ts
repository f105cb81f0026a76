// The tree, diffs and conversations, and recorded text in all of them.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, inline, Rig } from "./rig";

test("the tree leads from a session to a step's diff and to its call", async (t) => {
  const rig = await Rig.start(t);
  rig.agentWrites("Begin.", { "a.txt": "one\n" });
  rig.agentWrites("Go on.", { "a.txt": "one\ntwo\n", "sub/b.txt": "new\n" });
  rig.write("a.txt", "later\n");
  const { tree } = rig.screen;
  const [session] = await tree.getChildren();
  assert.match(session?.tooltip ?? "", / · Begin\. · bot · active · 2 steps · model-1/);
  const turns = await tree.getChildren(session);
  assert.deepEqual(
    turns.map(({ label }) => label),
    ["Begin.", "Go on."],
  );
  const [step] = await tree.getChildren(turns[1]);
  await rig.run("showDiff", step);
  assert.deepEqual(await rig.diff(), [
    ["one\n", "one\ntwo\n"],
    ["(none)", "new\n"],
  ]);
  await rig.run("showDiff", (await tree.getChildren(step))[1]);
  assert.deepEqual(await rig.diff(), [["", "new\n"]]);

  await rig.run("openConversation", step);
  const [editor] = rig.screen.editors;
  const rest = editor?.document.text.split("\n").slice(editor.selection.active.line).join("\n");
  assert.match(rest ?? "", /^Call · write.*\n {4}input:\n {6}note: Go on\.\n/);
});

test("an imported step shows the text that it stated, and cannot be reverted", async (t) => {
  const rig = await Rig.start(t);
  const events = [
    { type: "prompt", text: "Rename it." },
    {
      type: "call",
      id: "1",
      tool: "edit",
      writes: [{ path: "a.txt", old: "let before = 1;", new: "let afterwards = compute(1);" }],
    },
    { type: "result", parent: "1" },
  ];
  const rows = events.map((event) =>
    JSON.stringify({ agent: "bot", session: "old", cwd: rig.root, time: new Date(), ...event }),
  );
  writeFileSync(join(rig.scratch, "past.jsonl"), rows.join("\n") + "\n");
  rig.write("a.txt", "let afterwards = compute(1);\n");
  rig.rgt("import", join(rig.scratch, "past.jsonl"));
  const { tree } = rig.screen;
  const [step] = await tree.getChildren((await tree.getChildren((await tree.getChildren())[0]))[0]);
  await rig.run("showDiff", step);
  assert.deepEqual(await rig.diff(), [["let before = 1;\n", "let afterwards = compute(1);\n"]]);
  await rig.run("revertStep", step);
  await rig.message(/snapshot/);
});

const LINK = "[run](command:workbench.action.quit)";
const MARKUP = `<script>alert(1)</script> ![i](https://example.invalid/i.png) ${LINK} $(bug) www.example.invalid &lt; \\`;
/** What the editor acts on in a label or a notification. */
const ACTIVE = /\]\(|\$\(|[\p{Cc}\u202e]/u;

test("recorded text stays text", async (t) => {
  const rig = await Rig.start(t);
  const path = `${LINK} $(bug) "%22.txt`;
  rig.agentWrites(`${MARKUP}\n# big\n    code \u202e\u001b[2J\f\rCall · forged\nCall · forged`, { [path]: "line\n" });
  const editor = rig.open(path);
  await eventually(() => assert.match(inline(editor), /<script>/));
  assert.doesNotMatch(inline(editor), ACTIVE);

  const { marked } = await import("marked");
  const [actions, body] = (await rig.hover(editor, 0)) ?? [];
  assert.equal(body?.isTrusted, undefined);
  const html = await marked(body?.value ?? "");
  assert.deepEqual(new Set(html.match(/<\w+/g)), new Set(["<p", "<strong"]));
  assert.ok(html.includes(MARKUP.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")), html);
  const links = [...(await marked(actions?.value ?? "")).matchAll(/href="(.*?)\?(.*?)"/g)];
  assert.deepEqual(
    links.map((link) => link[1]),
    ["openConversation", "showDiff", "revertStep"].map((name) => `command:regent.${name}`),
  );
  const [subject] = JSON.parse(decodeURIComponent(decodeURIComponent(links[1]?.[2] ?? ""))) as { path: string }[];
  assert.equal(subject?.path, path);

  const { tree } = rig.screen;
  const [session] = await tree.getChildren();
  const [turn] = await tree.getChildren(session);
  const [step] = await tree.getChildren(turn);
  for (const row of [session, turn, step]) {
    assert.match(row?.tooltip ?? "", /command:workbench/);
    assert.doesNotMatch([row?.label, row?.description, row?.tooltip].join(), ACTIVE);
  }

  void rig.run("revertStep", subject);
  (await rig.message(/^Revert step/)).answer("Revert");
  assert.doesNotMatch(rig.screen.diff?.title ?? "$(", ACTIVE);
  assert.doesNotMatch((await rig.message(/^Reverted .*command:workbench/)).text, ACTIVE);

  await rig.run("openConversation", subject);
  const text = rig.screen.editors[0]?.document.text ?? "";
  assert.ok(text.includes(MARKUP));
  assert.doesNotMatch(text, /^Call · forged|(?!\n)[\p{Cc}\u202e]/mu);
});
