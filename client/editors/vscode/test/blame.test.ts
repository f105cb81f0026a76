// Inline prompts, the gutter, hovers and saves.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hue, SESSION_COLOURS } from "../src/text/colours";
import { short } from "../src/text/words";
import { eventually, gutter, inline, Rig } from "./rig";

test("each line has its own prompt and its session's colour, also in unsaved text", async (t) => {
  const rig = await Rig.start(t);
  rig.agentWrites("Add one.", { "a.txt": "one\n" });
  rig.agentWrites("Add two.", { "a.txt": "one\ntwo\n" }, "s2");
  const editor = rig.open("a.txt", 1);
  await eventually(() => assert.equal(inline(editor), "bot, just now · Add two."));
  assert.deepEqual(gutter(editor), ["0-0", "1-1"]);

  rig.type(editor, "mine \ud800\none\ntwo\n");
  assert.equal(inline(editor), "", "the old answer would name the wrong prompt");
  await eventually(() => assert.equal(inline(editor), "bot, just now · Add one."));
  assert.deepEqual(gutter(editor), ["1-1", "2-2"]);
  assert.equal(await rig.hover(editor, 0), undefined);
  const hover = (await rig.hover(editor, 2))?.[1]?.value.replaceAll("\\", "") ?? "";
  assert.match(hover, /^\*\*bot\*\* · model-1 · just now \(20\d\d-.*Prompt.*Add two\..*Thinking.*On: Add two\./s);
});

test("a file is followed as an agent writes it, through a link and with any line endings", async (t) => {
  const rig = await Rig.start(t);
  rig.write("a.txt", "first\r\n");
  symlinkSync("a.txt", join(rig.root, "link.txt"));
  const editor = rig.open("link.txt", 1);
  rig.type(editor, "first\nsecond\u2028half");
  assert.equal(await rig.hover(editor, 1), undefined);
  rig.agentWrites("Go on.", { "a.txt": "\ufefffirst\r\nsecond\u2028half" });
  await eventually(() => assert.equal(inline(editor), "bot, just now · Go on."));
});

test("a save during a command is the person's", async (t) => {
  const rig = await Rig.start(t);
  rig.write("a.txt", "old\n");
  const editor = rig.open("a.txt");
  rig.send({ type: "prompt", text: "Tidy up." });
  rig.send({ type: "call", id: "1", tool: "shell", command: "sed -i s/x/y/ a.txt" });
  rig.type(editor, "typed by hand\n");
  // A hover that is asked for between the write and its report must not find the change first.
  let hovered: Promise<unknown> | undefined;
  await rig.save(editor, () => (hovered = rig.hover(editor, 0)));
  await hovered;
  rig.send({ type: "result", parent: "1" });
  assert.equal((JSON.parse(rig.rgt("why", "a.txt:1", "--json")) as { origin: string }).origin, "outside");
});

test("an uncertain line names its candidates, and no author", async (t) => {
  const rig = await Rig.start(t);
  for (const session of ["s1", "s2"]) {
    rig.send({ type: "prompt", text: `Build ${session}.` }, session);
    rig.send({ type: "call", id: "1", tool: "shell", command: "make" }, session);
  }
  rig.write("made.txt", "generated\n");
  for (const session of ["s1", "s2"]) rig.send({ type: "result", parent: "1" }, session);
  const editor = rig.open("made.txt");
  await eventually(() => assert.match(inline(editor), /^uncertain: bot/));
  const hover = (await rig.hover(editor, 0))?.[1]?.value ?? "";
  for (const words of ["Uncertain", "Build s1", "Build s2"]) assert.ok(hover.includes(words), hover);
});

test("a session has the colour and the short id that rgt gives it", async (t) => {
  const rig = await Rig.start(t);
  for (const session of ["s1", "ses_0123456789abcdef", "01912d68-783e-7a03-8467-5661c1243ad4", "café-and-more"]) {
    rig.agentWrites("Write.", { "a.txt": `${session}\n` }, session);
    const row = rig.rgt("why", "a.txt:1", "--color", "always");
    // eslint-disable-next-line no-control-regex -- It reads the terminal's escape codes.
    const [, code, id] = /session (?:\u001b\[0m)?\u001b\[38;5;(\d+)m(.*?)\u001b/.exec(row) ?? assert.fail(row);
    const level = (step: number) => ["00", "5f", "87", "af", "d7", "ff"][Math.floor((Number(code) - 16) / step) % 6];
    assert.deepEqual([SESSION_COLOURS[hue(session)], short(session)], [`#${[36, 6, 1].map(level).join("")}`, id]);
  }
});
