// The standing link to the daemon: it reconnects, and follows the enrolled projects that the window has open.

import { EventEmitter } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Away, Connection, Refusal } from "./connection";
import { isMarked, isWithin, real } from "./places";
import { type Methods, NOT_ENROLLED, type Notice } from "./protocol";

const RETRY_MS = 1000;
const GREETING_MS = 10_000;
const LONGEST_HOLD_MS = 3000;
/** A connection's requests are answered in order, so with only one a long conversation would hold up blame. */
const MOST_CONNECTIONS = 4;

interface Events {
  /** The daemon came or went, or the projects changed. Everything must be asked again. */
  reset: [];
  steps: [root: string];
  files: [paths: string[]];
  trouble: [error: unknown];
}

export class Link extends EventEmitter<Events> {
  state: "connecting" | "online" | "away" = "connecting";
  private presence: Connection | undefined;
  private readonly pool = new Set<Connection>();
  /** The connection that holds each root's subscription. */
  private readonly followed = new Map<string, Connection>();
  /** Each folder that the daemon was asked about, and whether it had a marker then. */
  private readonly asked = new Map<string, boolean>();
  private folders: string[] = [];
  private lostRoots: string[] = [];
  private wasMissed = false;
  private held = Promise.resolve();
  private readonly timer = setInterval(() => this.tend(), RETRY_MS);

  constructor(public home: string) {
    super();
  }

  get roots(): string[] {
    return [...this.followed.keys()].sort();
  }

  /** The daemon is away, and this window has a use for it. */
  get isMissed(): boolean {
    return this.state === "away" && (this.lostRoots.length > 0 || this.folders.some(isMarked));
  }

  rootOf(path: string): string | undefined {
    return this.roots.findLast((root) => isWithin(root, path));
  }

  setFolders(folders: string[]): void {
    this.folders = folders.map(real);
    this.hangUp();
    this.tend();
  }

  moveTo(home: string): void {
    this.home = home;
    this.hangUp();
    this.tend();
  }

  /** Holds back all but reports of saves until `done`, or for a moment at most. */
  holdQueries(done: Promise<unknown>): void {
    const held = Promise.race([done, sleep(LONGEST_HOLD_MS, undefined, { ref: false })]);
    this.held = Promise.all([this.held, held]).then(() => undefined);
  }

  async call<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    // A hold can begin while another is awaited.
    for (let held; method !== "saved" && held !== this.held;) await (held = this.held);
    const [idlest] = [...this.pool].sort((a, b) => a.load - b.load);
    if (idlest && (idlest.load === 0 || this.pool.size >= MOST_CONNECTIONS)) return idlest.call(method, params);
    const connection = new Connection(this.home);
    this.pool.add(connection);
    void connection.closed.then(() => this.pool.delete(connection));
    return connection.call(method, params);
  }

  /** Hears of the project's changes from now on. */
  async follow(root: string): Promise<void> {
    if (this.followed.has(root)) return;
    const connection = new Connection(this.home, (notice) => this.heed(root, notice));
    this.followed.set(root, connection);
    try {
      await connection.call("subscribe", { cwd: root });
    } catch (error) {
      if (this.followed.get(root) === connection) this.followed.delete(root);
      connection.close();
      throw error;
    }
    void connection.closed.then(() => {
      if (this.followed.get(root) === connection) this.lose();
    });
    this.emit("reset");
  }

  /** Connects if need be, and notices an `rgt init`. */
  tend(): void {
    if (!this.presence) void this.connect();
    if (this.state !== "online") return;
    for (const folder of this.folders.filter((folder) => !this.rootOf(folder))) {
      const marked = isMarked(folder);
      if (this.asked.get(folder) === marked) continue;
      this.asked.set(folder, marked);
      this.call("status", { cwd: folder })
        .then(({ root }) => this.follow(root))
        .catch((error: unknown) => this.report(error));
    }
  }

  /** For a failure in the background. That the daemon is away is shown once, elsewhere. */
  report(error: unknown): void {
    const isExpected = error instanceof Away || (error instanceof Refusal && error.code === NOT_ENROLLED);
    if (!isExpected) this.emit("trouble", error);
  }

  dispose(): void {
    clearInterval(this.timer);
    this.removeAllListeners();
    this.hangUp();
  }

  private async connect(): Promise<void> {
    let presence: Connection | undefined;
    const patience = setTimeout(() => presence?.close(), GREETING_MS);
    try {
      this.presence = presence = new Connection(this.home);
      await presence.call("daemon", {});
      clearTimeout(patience);
      this.state = "online";
      this.lostRoots = [];
      this.emit("reset");
      this.tend();
      await presence.closed;
    } catch (error) {
      clearTimeout(patience);
      this.report(error);
    }
    if (this.presence === presence) this.lose();
  }

  private lose(): void {
    const isNews = this.state !== "away";
    if (isNews) this.lostRoots = this.roots;
    this.hangUp();
    this.state = "away";
    const wasMissed = this.wasMissed;
    this.wasMissed = this.isMissed;
    if (isNews || wasMissed !== this.wasMissed) this.emit("reset");
  }

  private hangUp(): void {
    for (const connection of [this.presence, ...this.pool, ...this.followed.values()]) connection?.close();
    this.presence = undefined;
    this.state = "connecting";
    this.pool.clear();
    this.followed.clear();
    this.asked.clear();
  }

  private heed(root: string, notice: Notice): void {
    if (notice.type === "missed") this.emit("reset");
    if (notice.type === "step" || notice.type === "importing") this.emit("steps", root);
    if (notice.type === "blame") {
      const paths = notice.paths.map((path) => join(root, path));
      this.emit("files", paths);
    }
  }
}
