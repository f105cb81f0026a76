// The extension's parts, and its commands.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { Link } from "./daemon/link";
import { locateHome } from "./daemon/places";
import type { Revert } from "./daemon/protocol";
import { Blames } from "./editor/blame";
import { Conversations } from "./editor/conversations";
import { showDiff } from "./editor/diffs";
import { Documents, SCHEME } from "./editor/documents";
import { provideHovers } from "./editor/hover";
import { drawMarks } from "./editor/marks";
import { describe, showFailure, showPresence, startDaemon } from "./editor/presence";
import { Reverts } from "./editor/reverts";
import { reportSaves } from "./editor/saves";
import { toggle, userSetting } from "./editor/settings";
import { atCursor, type Subject } from "./editor/subject";
import { Row, Tree } from "./editor/tree";

export function activate({ subscriptions }: Pick<ExtensionContext, "subscriptions">): void {
  const link = new Link(locateHome(userSetting("home")));
  const log = window.createOutputChannel("regent", { log: true });
  link.on("trouble", (error) => log.error(describe(error)));
  const blames = new Blames(link);
  const documents = new Documents(link);
  const conversations = new Conversations(link, documents);
  const reverts = new Reverts(link, documents);
  const tree = new Tree(link);

  const about = (wanted: "change" | "call", act: (subject: Subject) => unknown) => async (given?: Row | Subject) => {
    // The editor's own menu passes the document's URI.
    const named = given instanceof Row ? given.subject : given && "root" in given ? given : undefined;
    const subject = named ?? (await atCursor(link, blames, wanted));
    if (subject) await act(subject);
  };
  const revert = (scope: Revert["scope"]) =>
    about(scope === "step" ? "change" : "call", ({ root, step, session }) =>
      reverts.preview({ cwd: root, id: (scope === "session" ? session : step) ?? "", scope }),
    );
  const actions: Record<string, (given?: Row | Subject) => unknown> = {
    openConversation: about("call", (subject) => conversations.open(subject)),
    showDiff: about("change", (subject) => showDiff(link, subject)),
    revertStep: revert("step"),
    revertTurn: revert("turn"),
    revertSession: revert("session"),
    applyRevert: () => reverts.apply(),
    cancelRevert: () => reverts.close(),
    showOlder: about("call", (subject) => tree.showOlder(subject)),
    startDaemon: () => startDaemon(link),
    toggleInline: () => toggle("inline"),
    toggleGutter: () => toggle("gutter"),
    toggleAllSteps: () => toggle("allSteps"),
  };
  for (const [name, act] of Object.entries(actions)) {
    const run = async (given?: Row | Subject) => {
      try {
        await act(given);
      } catch (error) {
        void showFailure(error);
      }
    };
    subscriptions.push(commands.registerCommand(`regent.${name}`, run));
  }

  const noteFolders = () => {
    const folders = (workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    link.setFolders(folders.map(({ uri }) => uri.fsPath));
  };
  subscriptions.push(
    link,
    log,
    blames,
    conversations,
    reverts,
    tree,
    showPresence(link),
    provideHovers(link, blames),
    ...drawMarks(blames),
    ...reportSaves(link),
    window.createTreeView("regent.sessions", { treeDataProvider: tree, showCollapseAll: true }),
    workspace.registerTextDocumentContentProvider(SCHEME, documents),
    workspace.onDidCloseTextDocument(({ uri }) => documents.calls.delete(uri.toString())),
    workspace.onDidChangeWorkspaceFolders(noteFolders),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("regent.home")) link.moveTo(locateHome(userSetting("home")));
      if (change.affectsConfiguration("regent.allSteps")) tree.refresh();
    }),
  );
  noteFolders();
}
