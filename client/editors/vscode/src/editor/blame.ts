// The origins of the lines in each visible document, kept in step with its text and with the record.

import { type Disposable, EventEmitter, type TextDocument, window, workspace } from "vscode";
import { Refusal } from "../daemon/connection";
import type { Link } from "../daemon/link";
import { real } from "../daemon/places";
import { type Cause, NOT_ENROLLED, NOT_FOUND, NOT_RECORDED } from "../daemon/protocol";

const PAUSE_MS = 120;

/** Lines `first..=last`, from 0. */
export interface Span {
  first: number;
  last: number;
  cause: Cause;
}

export interface Blamed {
  root: string;
  path: string;
  spans: Span[];
}

/** What is known about one version of a document. */
interface Entry {
  path: string;
  version: number;
  answer: Promise<Blamed | undefined>;
  blamed?: Blamed | undefined;
  /** The file has no lines on record, whatever is typed. */
  isUnrecorded?: boolean;
}

export function causeAt(blamed: Blamed | undefined, line: number): Cause | undefined {
  return blamed?.spans.find(({ first, last }) => first <= line && line <= last)?.cause;
}

export class Blames implements Disposable {
  private readonly entries = new Map<TextDocument, Entry>();
  private readonly asking = new Set<TextDocument>();
  private readonly answered = new EventEmitter<TextDocument>();
  readonly onDidAnswer = this.answered.event;
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners = [
    window.onDidChangeVisibleTextEditors(() => this.refresh()),
    workspace.onDidChangeTextDocument(() => this.refreshSoon()),
    workspace.onDidSaveTextDocument((document) => this.forget((entry) => entry === this.entries.get(document))),
    workspace.onDidCloseTextDocument((document) => this.entries.delete(document)),
  ];

  constructor(private readonly link: Link) {
    link.on("reset", () => this.forget(() => true));
    link.on("files", (paths) => this.forget(({ path }) => paths.includes(path)));
  }

  /** The answer for the text as it is now, if that has come. An older one could name the wrong author. */
  known(document: TextDocument): Blamed | undefined {
    const entry = this.entries.get(document);
    return entry?.version === document.version ? entry.blamed : undefined;
  }

  get(document: TextDocument): Promise<Blamed | undefined> {
    const last = this.entries.get(document);
    if (last && (last.isUnrecorded || last.version === document.version)) return last.answer;
    if (document.uri.scheme !== "file") return Promise.resolve(undefined);
    const path = real(document.uri.fsPath);
    const entry: Entry = {
      path,
      version: document.version,
      answer: this.ask(path, document)
        .catch((error: unknown) => {
          entry.isUnrecorded = error instanceof Refusal && [NOT_ENROLLED, NOT_FOUND, NOT_RECORDED].includes(error.code);
          if (!entry.isUnrecorded) this.link.report(error);
          return undefined;
        })
        .then((blamed) => {
          entry.blamed = blamed;
          if (this.entries.get(document) === entry && entry.version === document.version) this.answered.fire(document);
          return blamed;
        }),
    };
    this.entries.set(document, entry);
    return entry.answer;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const listener of [...this.listeners, this.answered]) listener.dispose();
  }

  private async ask(path: string, document: TextDocument): Promise<Blamed | undefined> {
    if (this.link.state !== "online") return undefined;
    // Even a saved document's text is sent: the editor may not yet have reloaded what an agent wrote.
    const blame = await this.link.call("blame", { path, text: document.getText(), no_git: true });
    const root = path.slice(0, -blame.path.length - 1);
    this.link.follow(root).catch((error: unknown) => this.link.report(error));
    const spans = blame.runs.flatMap(({ line, text, cause: index }) => {
      const cause = blame.causes[index];
      return cause ? { first: line - 1, last: line + text.length - 2, cause } : [];
    });
    return { root, path, spans };
  }

  private forget(isStale: (entry: Entry) => boolean): void {
    for (const [document, entry] of this.entries) if (isStale(entry)) this.entries.delete(document);
    this.refreshSoon();
  }

  private refreshSoon(): void {
    this.timer ??= setTimeout(() => this.refresh(), PAUSE_MS);
  }

  private refresh(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { document } of window.visibleTextEditors) {
      // One question at a time, so that typing does not pile them up before a slow daemon.
      if (this.asking.has(document)) {
        this.refreshSoon();
      } else {
        this.asking.add(document);
        void this.get(document).then(() => this.asking.delete(document));
      }
    }
  }
}
