// Read-only documents: a conversation, a file before or after a step, and the sides of a preview.

import { randomUUID } from "node:crypto";
import { EventEmitter, type TextDocumentContentProvider, Uri } from "vscode";
import type { Link } from "../daemon/link";
import type { StoredFile, StoredStep } from "../daemon/protocol";
import { conversation } from "../text/conversation";
import { label } from "../text/inert";
import { excerpt, hunksOf } from "../text/patch";

export const SCHEME = "regent";
export const NO_LINES = "(binary, or too large to show)\n";

/** What a document shows. Its URI carries this. */
export type Source =
  | { kind: "conversation"; root: string; session: string }
  | { kind: "snapshot" | "excerpt"; root: string; step: string; path: string; side: "before" | "after" }
  | { kind: "held"; key: string };

export function uriOf(name: string, source: Source): Uri {
  const path = `/${label(name, 1000).replace(/^\/+/, "")}`;
  return Uri.from({ scheme: SCHEME, path, query: Buffer.from(JSON.stringify(source)).toString("base64url") });
}

export function sourceOf(uri: Uri): Source {
  return JSON.parse(Buffer.from(uri.query, "base64url").toString()) as Source;
}

export class Documents implements TextDocumentContentProvider {
  private readonly changed = new EventEmitter<Uri>();
  readonly onDidChange = this.changed.event;
  private readonly held = new Map<string, string>();
  /** For each conversation that was read, by its URI: the line of each step's call. */
  readonly calls = new Map<string, Map<string, number>>();

  constructor(private readonly link: Link) {}

  /** A document with this text, until `releaseHeld`. */
  hold(name: string, text: string): Uri {
    const uri = uriOf(name, { kind: "held", key: randomUUID() });
    this.held.set(uri.toString(), text);
    return uri;
  }

  releaseHeld(): void {
    this.held.clear();
  }

  reload(uri: Uri): void {
    this.changed.fire(uri);
  }

  async provideTextDocumentContent(uri: Uri): Promise<string> {
    const source = sourceOf(uri);
    if (source.kind === "held") return this.held.get(uri.toString()) ?? "(this preview has ended)\n";
    const cwd = source.root;
    if (source.kind === "conversation") {
      const { text, calls } = conversation(await this.link.call("transcript", { cwd, id: source.session }));
      this.calls.set(uri.toString(), calls);
      return text;
    }
    const { step: id, path, side } = source;
    if (source.kind === "excerpt") {
      const hunks = hunksOf((await this.link.call("show", { cwd, id })).diff, { path, renamed_from: null });
      return hunks ? excerpt(hunks, side) : "(the transcript does not state this text)\n";
    }
    const { changes } = (await this.link.call("cat", { cwd, id })).content as StoredStep;
    return this.content(cwd, changes.find((change) => change.path === path)?.[side]);
  }

  private async content(cwd: string, file: StoredFile | null | undefined): Promise<string> {
    if (!file) return "";
    const [id] = file.content === "TooLarge" ? [] : Object.values(file.content);
    if (id === undefined) return NO_LINES;
    return textOf(Buffer.from((await this.link.call("cat", { cwd, id })).content as string));
  }
}

export function textOf(bytes: Buffer): string {
  return bytes.includes(0) ? NO_LINES : bytes.toString();
}
