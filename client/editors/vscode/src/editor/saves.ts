// Reporting saves, so that a running command is not credited with what a person typed.

import { type Disposable, type TextDocument, type Uri, workspace } from "vscode";
import type { Link } from "../daemon/link";
import { real } from "../daemon/places";

export function reportSaves(link: Link): Disposable[] {
  const saving = new WeakMap<TextDocument, { uneditedVersion: number | undefined; done: () => void }>();

  // A query records the change that it finds, so none of ours may come between a save and its report.
  const report = (uri: Uri) => {
    if (uri.scheme !== "file" || link.state === "away") return;
    link.holdQueries(link.call("saved", { path: real(uri.fsPath) }).catch((error: unknown) => link.report(error)));
  };
  return [
    workspace.onWillSaveTextDocument(({ document }) => {
      const uneditedVersion = document.isDirty ? undefined : document.version;
      saving.get(document)?.done();
      link.holdQueries(new Promise<void>((done) => saving.set(document, { uneditedVersion, done })));
    }),
    workspace.onDidSaveTextDocument((document) => {
      const save = saving.get(document);
      saving.delete(document);
      // Saving a file that has no edits changes nothing, and must not claim what a command has just written there.
      if (save?.uneditedVersion !== document.version) report(document.uri);
      save?.done();
    }),
    workspace.onDidSaveNotebookDocument((notebook) => report(notebook.uri)),
  ];
}
