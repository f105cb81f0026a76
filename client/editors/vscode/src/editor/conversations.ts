// Opening a conversation at a call, and keeping the visible ones up to date.

import {
  type Disposable,
  Range,
  Selection,
  type TextEditor,
  TextEditorRevealType,
  ThemeColor,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { Link } from "../daemon/link";
import { short } from "../text/words";
import { type Documents, SCHEME, sourceOf, uriOf } from "./documents";
import type { Subject } from "./subject";

const PAUSE_MS = 2000;

export class Conversations implements Disposable {
  private readonly highlight = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("editor.findMatchHighlightBackground"),
  });
  /** The call that each conversation was last opened at. */
  private readonly targets = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  private readonly listener = workspace.onDidChangeTextDocument(({ document }) => {
    for (const editor of this.visible) if (editor.document === document) this.mark(editor);
  });
  /** A call that the document did not have yet when it was asked for. */
  private awaited: string | undefined;

  constructor(
    private readonly link: Link,
    private readonly documents: Documents,
  ) {
    const reloadSoon = () => {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        if (link.state === "online") for (const { document } of this.visible) documents.reload(document.uri);
      }, PAUSE_MS);
    };
    link.on("steps", reloadSoon).on("reset", reloadSoon);
  }

  async open({ root, step, session: named }: Subject): Promise<void> {
    const session = named ?? (await this.link.call("show", { cwd: root, id: step ?? "" })).session;
    if (!session) throw new Error("this change was no agent's call, so it has no conversation");
    const uri = uriOf(`${short(session).replaceAll("/", "-")}.conversation`, { kind: "conversation", root, session });
    const wasOpen = this.documents.calls.has(uri.toString());
    const document = await workspace.openTextDocument(uri);
    const viewColumn = this.visible[0]?.viewColumn ?? (named ? ViewColumn.Active : ViewColumn.Beside);
    const editor = await window.showTextDocument(document, { viewColumn, preserveFocus: named !== undefined });
    this.awaited = step;
    if (step) this.targets.set(uri.toString(), step);
    else this.targets.delete(uri.toString());
    this.mark(editor);
    if (wasOpen) this.documents.reload(uri);
    else if (this.awaited) window.setStatusBarMessage("regent: the transcript does not have this call yet", 5000);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.highlight.dispose();
    this.listener.dispose();
  }

  private get visible(): TextEditor[] {
    return window.visibleTextEditors.filter(
      ({ document: { uri } }) => uri.scheme === SCHEME && sourceOf(uri).kind === "conversation",
    );
  }

  private mark(editor: TextEditor): void {
    const key = editor.document.uri.toString();
    const step = this.targets.get(key);
    const line = this.documents.calls.get(key)?.get(step ?? "");
    const range = line === undefined ? undefined : new Range(line, 0, line, 0);
    editor.setDecorations(this.highlight, range ? [range] : []);
    if (!range || this.awaited !== step) return;
    this.awaited = undefined;
    editor.selection = new Selection(range.start, range.start);
    editor.revealRange(range, TextEditorRevealType.InCenter);
  }
}
