// The daemon's coming and going, folders that are not enrolled, and who chooses what is run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, gutter, inline, Rig } from "./rig";

test("with the daemon away there is one message, and it recovers by itself", async (t) => {
  const rig = await Rig.start(t, "deeper-than-an-address-can-be-".repeat(4));
  rig.agentWrites("Add one.", { "a.txt": "one\n" });
  const editor = rig.open("a.txt");
  await eventually(() => assert.match(inline(editor), /Add one/));

  rig.rgt("daemon", "stop");
  await eventually(() => assert.deepEqual([inline(editor), gutter(editor)], ["", []]));
  assert.match(rig.screen.status ?? "", /daemon not running/);
  rig.type(editor, "one\nmine\n");
  await rig.save(editor);
  assert.equal(await rig.hover(editor, 0), undefined);
  assert.deepEqual(await rig.screen.tree.getChildren(), []);

  rig.rgt("daemon", "start");
  await eventually(() => assert.match(inline(editor), /Add one/));
  assert.deepEqual([rig.screen.status, rig.screen.messages], [undefined, []]);
});

test("it is quiet in a folder until that is enrolled", async (t) => {
  const rig = new Rig(t);
  rig.write("a.txt", "one\n");
  await rig.activate();
  const editor = rig.open("a.txt");
  const isQuiet = () => {
    const { status, messages, context } = rig.screen;
    assert.deepEqual([status, messages, context.get("regent.enrolled"), inline(editor)], [undefined, [], false, ""]);
  };
  await eventually(isQuiet);
  assert.ok(!existsSync(join(rig.scratch, "home/.local")), "no daemon was started");

  rig.rgt("daemon", "start");
  rig.screen.context.clear();
  await eventually(isQuiet);
  await rig.save(editor);
  assert.equal(await rig.hover(editor, 0), undefined);
  isQuiet();

  rig.rgt("init", "--no-import");
  rig.agentWrites("Add two.", { "a.txt": "one\ntwo\n" });
  rig.type(editor, "two\n");
  await eventually(() => assert.match(inline(editor), /Add two/));
});

test("a workspace chooses neither the program nor the socket", async (t) => {
  const rig = new Rig(t);
  rig.rgt("init", "--no-import");
  rig.rgt("daemon", "stop");
  const [planted, ran] = [join(rig.root, "rgt"), join(rig.scratch, "ran")];
  writeFileSync(planted, `#!/bin/sh\ntouch '${ran}'\n`, { mode: 0o755 });
  rig.screen.settings.workspace.set("program", planted).set("home", join(rig.root, "home"));
  await rig.activate();
  await eventually(() => assert.ok(rig.screen.status));
  await rig.run("startDaemon");
  await eventually(() => assert.equal(rig.screen.status, undefined));
  assert.deepEqual([existsSync(ran), existsSync(join(rig.root, "home"))], [false, false]);

  rig.screen.settings.user.set("program", "./rgt");
  await rig.run("startDaemon");
  await rig.message(/\.\/rgt was not found/);
  rig.screen.settings.user.set("program", planted);
  await rig.run("startDaemon");
  assert.ok(existsSync(ran));

  const manifest = JSON.parse(readFileSync(join(__dirname, "../../package.json"), "utf8")) as {
    contributes: { configuration: { properties: Record<string, { scope: string }> } };
  };
  const { properties } = manifest.contributes.configuration;
  assert.deepEqual([properties["regent.program"]?.scope, properties["regent.home"]?.scope], ["machine", "machine"]);
});

test("a linked worktree, which has no marker, also misses the daemon and recovers", async (t) => {
  const rig = new Rig(t);
  const main = join(rig.scratch, "main");
  const git = (...words: string[]) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.invalid", ...words], { stdio: "pipe" });
  git("init", main);
  git("-C", main, "commit", "--allow-empty", "--message", "Begin");
  git("-C", main, "worktree", "add", rig.root);
  execFileSync("rgt", ["init", "--no-import"], { cwd: main });
  rig.rgt("daemon", "stop");
  await rig.activate();
  await eventually(() => assert.match(rig.screen.status ?? "", /daemon not running/));
  rig.agentWrites("Add one.", { "a.txt": "one\n" });
  await eventually(async () => assert.match((await rig.screen.tree.getChildren())[0]?.label ?? "", /Add one/));
});
