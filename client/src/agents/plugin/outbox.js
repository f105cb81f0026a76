// Delivers an agent's events to regent's daemon from inside the agent's process, in order.

import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { Socket } from "node:net";

const SENDER = { program: "rgt-send", home: "", socket: "" };

/** How long after an event the daemon's answer is waited for, and how long the agent is ever held up. */
export const DEADLINE_MS = 950;
export const PATIENCE_MS = 1000;

/** @typedef {{id: string, time: number, payload: () => string, ready?: Promise<unknown>}} Report */

/** Gives the result, or nothing after a failure or the time. @param {Promise<unknown>} work @param {number} ms */
export function within(work, ms) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}

let counter = 0;

/** A version 7 UUID. Spooled events are applied in the order of their ids. @param {number} time */
function eventId(time) {
  const [stamp, count] = [time.toString(16).padStart(12, "0"), (counter++ % 2 ** 24).toString(16).padStart(6, "0")];
  const random = randomBytes(6).toString("hex");
  return `${stamp.slice(0, 8)}-${stamp.slice(8)}-7${count.slice(0, 3)}-8${count.slice(3)}-${random}`;
}

/** Delivers reports one at a time. `rgt-send` takes those that the daemon does not: it starts one, or spools. */
export class Outbox {
  /** @type {Set<Report>} */
  waiting = new Set();
  /** @type {Promise<unknown>} */
  done = Promise.resolve();

  /** @param {string} agent */
  constructor(agent) {
    this.agent = agent;
  }

  /** The payload is made once `ready` has settled. @param {() => string} payload @param {Promise<unknown>} [ready] */
  add(payload, ready) {
    const time = Date.now();
    const report = { id: eventId(time), time, payload, ready };
    const forget = () => this.waiting.delete(report);
    this.waiting.add(report);
    this.done = this.done.then(() => this.deliver(report)).then(forget, forget);
  }

  /** @param {Report} report */
  async deliver(report) {
    await report.ready;
    if (await this.ask(report)) return;
    const child = spawn(SENDER.program, this.words(report), { stdio: ["pipe", "ignore", "ignore"] });
    const over = new Promise((resolve) => child.on("error", resolve).on("exit", resolve));
    child.stdin?.on("error", () => {}).end(report.payload());
    await within(over, PATIENCE_MS);
  }

  /** Whether the daemon has acknowledged it. @param {Report} report */
  async ask(report) {
    const left = Math.min(report.time + DEADLINE_MS - Date.now(), DEADLINE_MS);
    if (left <= 0) return false;
    const params = { id: report.id, time: new Date(report.time), agent: this.agent, payload: report.payload() };
    const socket = new Socket();
    const answer = new Promise((resolve, reject) => {
      let reply = "";
      socket.on("error", reject).on("close", reject);
      socket.on("data", (chunk) => (reply += chunk).endsWith("\n") && resolve(reply));
      socket.connect({ path: SENDER.socket });
      socket.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "hook", params }) + "\n");
    });
    const isTaken = await within(answer.then((reply) => "result" in JSON.parse(reply)), left);
    socket.destroy();
    return isTaken;
  }

  /** For when the process is exiting, and no promise will settle any more. */
  abandon() {
    for (const report of this.waiting) {
      spawnSync(SENDER.program, this.words(report), { input: report.payload(), timeout: PATIENCE_MS });
    }
  }

  /** @param {Report} report */
  words({ id }) {
    return [this.agent, "--home", SENDER.home, "--id", id];
  }
}
