// A scratch home with an enrolled project, `rgt ui` serving it, and headless Chromium.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium } from "playwright-core";

const PROGRAMS = resolve(process.env.REGENT_PROGRAMS ?? "../../target/debug");

export function launchBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  const executablePath = process.env.CHROMIUM ?? found;
  if (!executablePath) throw new Error("no Chromium is on the PATH: install one, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--font-render-hinting=none"] });
}

export interface Served {
  url: string;
  link: string;
  origin: string;
}

export class Sandbox {
  private readonly home = realpathSync(mkdtempSync(join(tmpdir(), "regent-")));
  readonly work = join(this.home, "limiter");
  private readonly place = {
    cwd: this.work,
    env: {
      PATH: PROGRAMS + delimiter + process.env.PATH,
      HOME: this.home,
      REGENT_HOME: join(this.home, "regent"),
      PYTHONPATH: resolve("../python/src"),
    },
  };
  private server?: ChildProcess;

  constructor() {
    mkdirSync(this.work);
    this.rgt("init");
  }

  rgt(...words: string[]): string {
    return execFileSync("rgt", words, { ...this.place, encoding: "utf8", stdio: "pipe" });
  }

  /** Runs `rgt` with a stand-in for a browser, and gives the address that it got. */
  async browsed(...words: string[]): Promise<string> {
    const pipe = join(this.home, "browsed");
    execFileSync("mkfifo", [pipe]);
    execFileSync("rgt", words, {
      cwd: this.work,
      env: { ...this.place.env, BROWSER: `sh -c 'printf "$0" > ~/browsed'` },
    });
    return readFile(pipe, "utf8");
  }

  playExample(): void {
    execFileSync("python3", ["-B", resolve("../python/examples/small_team.py")], this.place);
  }

  write(path: string, content: string): void {
    writeFileSync(join(this.work, path), content);
  }

  private event(session: string, fields: object): string {
    return JSON.stringify({ agent: "scripted", session, cwd: this.work, ...fields });
  }

  /** One event in the neutral format. */
  send(session: string, fields: object): void {
    execFileSync("rgt-send", ["generic"], { ...this.place, input: this.event(session, fields) });
  }

  callToWrite(session: string, path: string, content: string, output = ""): void {
    const id = crypto.randomUUID();
    this.send(session, { type: "call", id, tool: "Write", input: { path }, writes: [{ path, content }] });
    this.write(path, content);
    this.send(session, { type: "result", parent: id, output });
  }

  import(session: string, events: object[]): void {
    const file = join(this.home, `${session}.jsonl`);
    writeFileSync(file, events.map((fields) => `${this.event(session, fields)}\n`).join(""));
    this.rgt("import", file);
  }

  async serve(...options: string[]): Promise<Served> {
    const server = spawn("rgt", ["ui", "--json", ...options], { ...this.place, stdio: ["ignore", "pipe", "inherit"] });
    this.server = server;
    for await (const line of createInterface(server.stdout)) return JSON.parse(line);
    throw new Error("`rgt ui` did not start");
  }

  async stopServing(): Promise<void> {
    if (this.server?.kill()) await once(this.server, "exit");
  }

  async remove(): Promise<void> {
    await this.stopServing();
    this.rgt("daemon", "stop");
    rmSync(this.home, { recursive: true });
  }
}
