// A scratch home with a real daemon, an agent that writes there, and a window with the extension in it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { TestContext } from "node:test";
import { setImmediate, setTimeout } from "node:timers/promises";
import * as vscode from "./vscode";

const loader = Module as unknown as { _load: (name: string, ...rest: unknown[]) => unknown };
const load = loader._load;
loader._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));

const PROGRAMS = resolve(__dirname, "../../../../..", process.env.CARGO_TARGET_DIR ?? "target", "debug");
const PATH = `${PROGRAMS}:/usr/local/bin:/usr/bin:/bin`;
const PATIENCE_MS = 30_000;

/** Waits until the check no longer throws. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(10)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Rig {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "regent-vscode-")));
  readonly root = join(this.scratch, "work");
  readonly screen = vscode.newWindow(this.root);
  private readonly subscriptions: { dispose(): unknown }[] = [];
  private calls = 0;

  constructor(test: TestContext, home = "home") {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, { PATH, HOME: join(this.scratch, home) });
    for (const folder of [this.root, join(this.scratch, home)]) mkdirSync(folder);
    test.after(() => {
      for (const subscription of this.subscriptions) subscription.dispose();
      this.rgt("daemon", "stop");
      rmSync(this.scratch, { recursive: true });
      assert.deepEqual(this.screen.logged, []);
    });
  }

  /** An enrolled folder, open in the editor. */
  static async start(test: TestContext, home?: string): Promise<Rig> {
    const rig = new Rig(test, home);
    rig.rgt("init", "--no-import");
    await rig.activate();
    await eventually(() => assert.equal(rig.screen.context.get("regent.enrolled"), true));
    return rig;
  }

  async activate(): Promise<void> {
    (await import("../src/extension.js")).activate({ subscriptions: this.subscriptions });
  }

  rgt(...words: string[]): string {
    return execFileSync("rgt", words, { cwd: this.root, encoding: "utf8", stdio: "pipe" });
  }

  send(event: object, session = "s1"): void {
    const input = JSON.stringify({ agent: "bot", model: "model-1", session, cwd: this.root, ...event });
    execFileSync("rgt-send", ["generic"], { input });
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), "utf8");
  }

  write(path: string, content: string): void {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), content);
  }

  /** One prompt, answered by one call that writes these files. */
  agentWrites(prompt: string, files: Record<string, string>, session = "s1"): void {
    const id = `call-${++this.calls}`;
    const writes = Object.entries(files).map(([path, content]) => ({ path, content }));
    this.send({ type: "prompt", text: prompt }, session);
    this.send({ type: "thinking", text: `On: ${prompt}` }, session);
    this.send({ type: "call", id, tool: "write", input: { note: prompt }, writes }, session);
    for (const { path, content } of writes) this.write(path, content);
    this.send({ type: "result", parent: id, output: prompt }, session);
  }

  open(path: string, line = 0): vscode.Editor {
    const editor = vscode.show(new vscode.Document(new vscode.Uri("file", join(this.root, path))));
    this.moveTo(editor, line);
    return editor;
  }

  moveTo(textEditor: vscode.Editor, line: number): void {
    textEditor.selection = new vscode.Selection(line, 0, line, 0);
    this.screen.moved.fire({ textEditor });
  }

  type({ document }: vscode.Editor, text: string): void {
    Object.assign(document, { text, isDirty: true, version: document.version + 1 });
    this.screen.edited.fire({ document });
  }

  async save({ document }: vscode.Editor, meanwhile?: () => unknown): Promise<void> {
    this.screen.willSave.fire({ document });
    writeFileSync(document.uri.fsPath, document.text);
    meanwhile?.();
    await setImmediate();
    document.isDirty = false;
    this.screen.didSave.fire(document);
  }

  run(command: string, ...values: unknown[]): Promise<void> {
    return vscode.commands.executeCommand(`regent.${command}`, ...values);
  }

  /** The next notification, which must match. */
  async message(pattern: RegExp) {
    const message = await eventually(() => this.screen.messages.shift() ?? assert.fail("no message"));
    assert.match(message.text, pattern);
    return message;
  }

  async hover({ document }: vscode.Editor, line: number) {
    return (await this.screen.hovers.provideHover(document, { line, character: 0 }))?.contents;
  }

  /** Each file in the diff editor, before and after. */
  diff(): Promise<string[][]> {
    const read = async (uri?: vscode.Uri) => (uri ? this.screen.contents.provideTextDocumentContent(uri) : "(none)");
    return Promise.all((this.screen.diff?.sides ?? []).map((sides) => Promise.all(sides.map(read))));
  }
}

export function inline(editor: vscode.Editor): string {
  const marks = [...editor.marks.values()].flat();
  return marks.flatMap((mark) => ("renderOptions" in mark ? mark.renderOptions.after.contentText : [])).join();
}

/** For each colour in the gutter, its ranges of lines. */
export function gutter(editor: vscode.Editor): string[] {
  const bars = [...editor.marks].filter(([type, ranges]) => type.borderColor && ranges.length > 0);
  return bars
    .map(([, ranges]) => (ranges as vscode.Range[]).map(({ start, end }) => `${start.line}-${end.line}`).join())
    .sort();
}
