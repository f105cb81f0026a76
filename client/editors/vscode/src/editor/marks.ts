// What is drawn in an editor: the current line's prompt, and each session's colour in the gutter.

import {
  DecorationRangeBehavior,
  type Disposable,
  Range,
  type TextEditor,
  type TextEditorDecorationType,
  ThemeColor,
  window,
  workspace,
} from "vscode";
import type { Cause } from "../daemon/protocol";
import { DOUBT_COLOUR, hue, SESSION_COLOURS } from "../text/colours";
import { label } from "../text/inert";
import { annotation } from "../text/words";
import { type Blames, causeAt } from "./blame";
import { setting } from "./settings";

/** It runs along the gutter's inner edge. On a line with a gutter icon, a click would no longer set a breakpoint. */
function bar(colour: string): TextEditorDecorationType {
  return window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: colour,
    borderWidth: "0 0 0 2px",
    borderStyle: colour === DOUBT_COLOUR ? "dotted" : "solid",
    rangeBehavior: DecorationRangeBehavior.ClosedClosed,
  });
}

function colourOf(cause: Cause): string | undefined {
  if (cause.origin === "agent") return SESSION_COLOURS[hue(cause.session ?? "")];
  return cause.origin === "uncertain" ? DOUBT_COLOUR : undefined;
}

export function drawMarks(blames: Blames): Disposable[] {
  const bars = new Map([...SESSION_COLOURS, DOUBT_COLOUR].map((colour) => [colour, bar(colour)]));
  const inline = window.createTextEditorDecorationType({
    after: { color: new ThemeColor("editorCodeLens.foreground"), fontStyle: "italic", margin: "0 0 0 3em" },
  });

  const drawInline = (editor: TextEditor) => {
    const { document, selection } = editor;
    const isWanted = editor === window.activeTextEditor && setting("inline", document);
    const cause = isWanted ? causeAt(blames.known(document), selection.active.line) : undefined;
    const text = cause && annotation(cause);
    if (!text) return editor.setDecorations(inline, []);
    const { end } = document.lineAt(selection.active.line).range;
    const renderOptions = { after: { contentText: label(text, 110) } };
    editor.setDecorations(inline, [{ range: new Range(end, end), renderOptions }]);
  };

  const draw = (editor: TextEditor) => {
    const spans = (setting("gutter", editor.document) ? blames.known(editor.document)?.spans : []) ?? [];
    const ranges = new Map([...bars.keys()].map((colour) => [colour, [] as Range[]]));
    for (const { first, last, cause } of spans) ranges.get(colourOf(cause) ?? "")?.push(new Range(first, 0, last, 0));
    for (const [colour, type] of bars) editor.setDecorations(type, ranges.get(colour) ?? []);
    drawInline(editor);
  };

  const editors = (document: unknown) => window.visibleTextEditors.filter((editor) => editor.document === document);
  return [
    inline,
    ...bars.values(),
    blames.onDidAnswer((document) => editors(document).forEach(draw)),
    window.onDidChangeVisibleTextEditors((visible) => visible.forEach(draw)),
    window.onDidChangeActiveTextEditor(() => window.visibleTextEditors.forEach(drawInline)),
    window.onDidChangeTextEditorSelection(({ textEditor }) => drawInline(textEditor)),
    workspace.onDidChangeTextDocument(({ document }) => editors(document).forEach(drawInline)),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("regent")) window.visibleTextEditors.forEach(draw);
    }),
  ];
}
