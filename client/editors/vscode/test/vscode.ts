// A stand-in for the `vscode` module. It keeps what the extension shows, and lets a test act as the user.

import { readFileSync } from "node:fs";

const nothing = { dispose() {} };

export class EventEmitter<T> {
  private readonly listeners = new Set<(value: T) => void>();
  event = (listener: (value: T) => void) => {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  };
  fire(value: T) {
    for (const listener of this.listeners) listener(value);
  }
  dispose() {}
}

export class Uri {
  constructor(
    readonly scheme: string,
    readonly fsPath: string,
    readonly query = "",
  ) {}
  static from = ({ scheme, path, query }: { scheme: string; path: string; query: string }) =>
    new Uri(scheme, path, query);
  toString() {
    return `${this.scheme}:${this.fsPath}?${this.query}`;
  }
}

interface Position {
  line: number;
  character: number;
}

export class Range {
  readonly start: Position;
  readonly end: Position;
  constructor(...at: [Position, Position] | [number, number, number, number]) {
    [this.start, this.end] =
      at.length === 2
        ? at
        : [
            { line: at[0], character: at[1] },
            { line: at[2], character: at[3] },
          ];
  }
}

export class Selection extends Range {
  readonly active = this.end;
}

class Valued {
  isTrusted?: unknown;
  constructor(readonly value: string) {}
}

export class Hover {
  constructor(readonly contents: Valued[]) {}
}

export class TreeItem {
  constructor(readonly label: string) {}
}

export { Valued as MarkdownString, Valued as ThemeColor, Valued as ThemeIcon };
export const DecorationRangeBehavior = {};
export const StatusBarAlignment = {};
export const TextEditorRevealType = {};
export const TreeItemCollapsibleState = {};
export const ViewColumn = {};

export class Document {
  version = 1;
  isDirty = false;
  constructor(
    readonly uri: Uri,
    public text = readFileSync(uri.fsPath, "utf8"),
  ) {}
  getText() {
    return this.text;
  }
  lineAt(line: number) {
    return { range: new Range(line, 0, line, this.text.split("\n")[line]?.length ?? 0) };
  }
}

interface Decoration {
  borderColor?: string;
}

export class Editor {
  selection = new Selection(0, 0, 0, 0);
  readonly marks = new Map<Decoration, (Range | { renderOptions: { after: { contentText: string } } })[]>();
  constructor(readonly document: Document) {}
  setDecorations = this.marks.set.bind(this.marks);
  revealRange() {}
}

class Screen {
  readonly commands = new Map<string, (...values: unknown[]) => Promise<void>>();
  readonly context = new Map<unknown, unknown>();
  readonly messages: { text: string; answer: (choice?: string) => void }[] = [];
  readonly logged: string[] = [];
  readonly settings = { user: new Map<string, unknown>(), workspace: new Map<string, unknown>() };
  readonly documents: Document[] = [];
  readonly edited = new EventEmitter<{ document: Document }>();
  readonly willSave = new EventEmitter<{ document: Document }>();
  readonly didSave = new EventEmitter<Document>();
  readonly moved = new EventEmitter<{ textEditor: Editor }>();
  readonly opened = new EventEmitter<Editor[]>();
  folders: { uri: Uri }[] = [];
  editors: Editor[] = [];
  status: string | undefined;
  diff: { title: string; sides: Uri[][] } | undefined;
  hovers!: { provideHover(document: Document, position: Position): Promise<Hover | undefined> };
  contents!: { provideTextDocumentContent(uri: Uri): Promise<string> };
  tree!: { getChildren(row?: TreeItem): Promise<(TreeItem & { description: string; tooltip: string })[]> };
}

export let screen = new Screen();

export function newWindow(folder: string): Screen {
  screen = new Screen();
  screen.folders = [{ uri: new Uri("file", folder) }];
  return screen;
}

export function show(document: Document): Editor {
  const editor = new Editor(document);
  screen.documents.push(document);
  screen.opened.fire((screen.editors = [editor]));
  return editor;
}

const never = () => nothing;
const tell = (text: string) => new Promise((answer) => screen.messages.push({ text, answer }));

export const commands = {
  registerCommand: (name: string, run: () => Promise<void>) => (screen.commands.set(name, run), nothing),
  async executeCommand(name: string, ...values: unknown[]) {
    const [first, second, third] = values;
    if (name === "setContext") screen.context.set(first, second);
    else if (name === "vscode.diff") screen.diff = { title: third as string, sides: [[first, second] as Uri[]] };
    else if (name === "vscode.changes")
      screen.diff = { title: first as string, sides: (second as Uri[][]).map((uris) => uris.slice(1)) };
    else await screen.commands.get(name)?.(...values);
  },
};

export const languages = {
  registerHoverProvider: (_: unknown, provider: Screen["hovers"]) => ((screen.hovers = provider), nothing),
};

export const window = {
  get visibleTextEditors() {
    return screen.editors;
  },
  get activeTextEditor() {
    return screen.editors[0];
  },
  createOutputChannel: () => ({ ...nothing, error: (text: string) => screen.logged.push(text) }),
  createStatusBarItem: () => ({
    ...nothing,
    text: "",
    show() {
      screen.status = this.text;
    },
    hide: () => (screen.status = undefined),
  }),
  createTextEditorDecorationType: (options: Decoration) => ({ ...nothing, ...options }),
  createTreeView: (_: string, view: { treeDataProvider: Screen["tree"] }) => (
    (screen.tree = view.treeDataProvider),
    nothing
  ),
  showTextDocument: show,
  showErrorMessage: tell,
  showWarningMessage: tell,
  showInformationMessage: tell,
  setStatusBarMessage: tell,
  onDidChangeVisibleTextEditors: (listener: () => void) => screen.opened.event(listener),
  onDidChangeTextEditorSelection: (listener: () => void) => screen.moved.event(listener),
  onDidChangeActiveTextEditor: never,
  tabGroups: { all: [], onDidChangeTabs: never, onDidChangeTabGroups: never },
};

const DEFAULTS: Record<string, unknown> = { inline: true, gutter: true, hover: "line" };

export const workspace = {
  get workspaceFolders() {
    return screen.folders;
  },
  get textDocuments() {
    return screen.documents;
  },
  notebookDocuments: [],
  // Unlike the editor, this lets a workspace set anything, whatever its scope.
  getConfiguration: () => ({
    get: (name: string) => screen.settings.workspace.get(name) ?? screen.settings.user.get(name) ?? DEFAULTS[name],
    inspect: (name: string) => ({
      globalValue: screen.settings.user.get(name),
      workspaceValue: screen.settings.workspace.get(name),
    }),
  }),
  openTextDocument: async (uri: Uri) => new Document(uri, await screen.contents.provideTextDocumentContent(uri)),
  registerTextDocumentContentProvider: (_: string, provider: Screen["contents"]) => (
    (screen.contents = provider),
    nothing
  ),
  onDidChangeTextDocument: (listener: () => void) => screen.edited.event(listener),
  onWillSaveTextDocument: (listener: () => void) => screen.willSave.event(listener),
  onDidSaveTextDocument: (listener: () => void) => screen.didSave.event(listener),
  onDidSaveNotebookDocument: never,
  onDidCloseTextDocument: never,
  onDidChangeConfiguration: never,
  onDidChangeWorkspaceFolders: never,
};
