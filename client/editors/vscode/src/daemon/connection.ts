// One connection to the daemon's socket: JSON-RPC 2.0, one value a line.

import { closeSync, openSync } from "node:fs";
import { createConnection, type Socket } from "node:net";
import { join } from "node:path";
import type { Methods, Notice } from "./protocol";

const SOCKET = "regentd.sock";
const LONGEST_ADDRESS = 107;

/** The daemon's own error. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly cure?: string,
  ) {
    super(message);
  }
}

/** Nobody listens, or the daemon hung up. */
export class Away extends Error {
  constructor() {
    super("the daemon is not running");
  }
}

interface Incoming {
  id?: number | null;
  result?: unknown;
  error?: { code: number; message: string; data?: { cure?: string } };
  params?: { result: Notice };
}

function dial(home: string): Socket {
  const address = join(home, SOCKET);
  if (process.platform !== "linux" || Buffer.byteLength(address) <= LONGEST_ADDRESS) return createConnection(address);
  // Linux reaches a deeper socket through its open folder.
  let folder: number;
  try {
    folder = openSync(home, "r");
  } catch {
    throw new Away();
  }
  return createConnection(`/proc/self/fd/${folder}/${SOCKET}`).once("close", () => closeSync(folder));
}

export class Connection {
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private lastId = 0;

  constructor(
    home: string,
    private readonly onNotice?: (notice: Notice) => void,
  ) {
    this.socket = dial(home);
    // Not `readline`, which also ends a line at U+2028. JSON leaves that character bare.
    let partial = "";
    this.socket.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...others] = chunk.split("\n");
      const lines = [partial + first, ...others];
      partial = lines.pop() ?? "";
      for (const line of lines) this.receive(line);
    });
    this.socket.on("error", () => this.close());
    this.closed = new Promise((resolve) => {
      this.socket.once("close", () => {
        for (const call of this.waiting.values()) call.reject(new Away());
        this.waiting.clear();
        resolve();
      });
    });
  }

  get load(): number {
    return this.waiting.size;
  }

  call<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    if (!this.socket.writable) return Promise.reject(new Away());
    const id = ++this.lastId;
    // A buffer can hold half of a surrogate pair, which the daemon's parser refuses.
    const whole = (_: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);
    this.socket.write(JSON.stringify({ jsonrpc: "2.0", id, method, params }, whole) + "\n");
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  close(): void {
    this.socket.destroy();
  }

  private receive(line: string): void {
    let message: Incoming;
    try {
      message = JSON.parse(line) as Incoming;
    } catch {
      return this.close();
    }
    if (message.params) return this.onNotice?.(message.params.result);
    // Answers come in order, so an error with no id is about the oldest request.
    const [id = 0] = typeof message.id === "number" ? [message.id] : this.waiting.keys();
    const call = this.waiting.get(id);
    this.waiting.delete(id);
    if (message.error) call?.reject(new Refusal(message.error.code, message.error.message, message.error.data?.cure));
    else call?.resolve(message.result);
  }
}
