// Telling the user that the daemon is away, and starting it when they ask.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { commands, type Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { Away, Refusal } from "../daemon/connection";
import type { Link } from "../daemon/link";
import { expandTilde } from "../daemon/places";
import { label } from "../text/inert";
import { userSetting } from "./settings";

export function showPresence(link: Link): Disposable {
  const item = window.createStatusBarItem("daemon", StatusBarAlignment.Left);
  item.name = "regent";
  item.text = "$(debug-disconnect) regent: daemon not running";
  item.tooltip = "Click to start it. Blame comes back by itself when it runs.";
  item.command = "regent.startDaemon";
  item.backgroundColor = new ThemeColor("statusBarItem.warningBackground");
  link.on("reset", () => {
    const isMissed = link.isMissed;
    if (isMissed) item.show();
    else item.hide();
    void commands.executeCommand("setContext", "regent.away", isMissed);
    void commands.executeCommand("setContext", "regent.enrolled", isMissed || link.roots.length > 0);
  });
  return item;
}

export async function startDaemon(link: Link): Promise<void> {
  const program = expandTilde(userSetting("program")) || "rgt";
  // Neither the folder nor a relative part of PATH may lead into a workspace. A desktop's PATH often lacks cargo's.
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const PATH = [...folders, join(homedir(), ".cargo/bin")].join(delimiter);
  try {
    await promisify(execFile)(program, ["daemon", "start"], {
      cwd: "/",
      env: { ...process.env, PATH, REGENT_HOME: link.home },
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new Error(`${program} was not found. Give its path as regent.program in your user settings`, {
      cause: error,
    });
  }
  link.tend();
}

export function describe(error: unknown): string {
  const cure = error instanceof Refusal && error.cure ? `; ${error.cure}` : "";
  return label(`regent: ${error instanceof Error ? error.message : String(error)}${cure}.`, 1000);
}

/** For the failure of something that the user asked for. */
export async function showFailure(error: unknown): Promise<void> {
  // A notification with no button is cut to one line, and the cure comes last.
  const answer = await window.showErrorMessage(describe(error), error instanceof Away ? "Start It" : "Close");
  if (answer === "Start It") await commands.executeCommand("regent.startDaemon");
}
