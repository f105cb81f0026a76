// Revert, its preview and its guards.

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { Rig } from "./rig";

/** The cursor is on a line that an agent changed, and a person has added one since. */
async function changed(t: TestContext) {
  const rig = await Rig.start(t);
  rig.write("a.txt", "one\r\n-- two\r\nthree");
  rig.agentWrites("Shout.", { "a.txt": "one\r\nLOUD\r\nthree", "b.txt": "new\n" });
  rig.write("a.txt", "mine\r\none\r\nLOUD\r\nthree");
  return { rig, editor: rig.open("a.txt", 2) };
}

test("nothing is written before the answer, and then what the preview showed", async (t) => {
  const { rig } = await changed(t);
  const [now, then] = [rig.read("a.txt"), "mine\r\none\r\n-- two\r\nthree"];
  const cancelled = rig.run("revertStep");
  (await rig.message(/It changes 2 files/)).answer("Cancel");
  await cancelled;
  await rig.run("applyRevert");
  assert.equal(rig.read("a.txt"), now);

  void rig.run("revertTurn");
  const question = await rig.message(/^Revert the whole turn/);
  assert.deepEqual(await rig.diff(), [
    [now, then],
    ["new\n", "(none)"],
  ]);
  question.answer("Revert");
  await rig.message(/^Reverted a.txt, b.txt/);
  assert.equal(rig.read("a.txt"), then);
  assert.throws(() => rig.read("b.txt"));
});

test("unsaved edits stop it, also those made during the preview", async (t) => {
  const { rig, editor } = await changed(t);
  const saved = rig.read("a.txt");
  void rig.run("revertStep");
  const question = await rig.message(/^Revert step/);
  rig.type(editor, saved + "\r\nunsaved");
  question.answer("Revert");
  await rig.message(/save or discard your edits in a.txt/);
  await rig.run("revertStep");
  await rig.message(/save or discard your edits in a.txt/);
  assert.deepEqual([rig.read("a.txt"), rig.read("b.txt")], [saved, "new\n"]);
});

test("a change during the preview is previewed again, and a collision is offered markers", async (t) => {
  const { rig } = await changed(t);
  void rig.run("revertStep");
  const first = await rig.message(/^Revert step/);
  rig.write("a.txt", "one\r\nLOUD\r\nthree");
  first.answer("Revert");
  const second = await rig.message(/^The files have changed/);
  rig.write("a.txt", "one\r\nquiet again\r\nthree");
  second.answer("Revert");
  (await rig.message(/collides with this revert in a.txt/)).answer("Preview with Conflict Markers");
  const third = await rig.message(/Conflict markers go into a.txt/);
  assert.equal(rig.read("a.txt"), "one\r\nquiet again\r\nthree");
  const previewed = (await rig.diff())[0]?.[1];
  third.answer("Revert");
  await rig.message(/^Reverted/);
  assert.equal(rig.read("a.txt"), previewed);
  assert.match(previewed ?? "", /^<<<<<<< /m);
});
