// The extension's settings.

import { type ConfigurationScope, workspace } from "vscode";

interface Looks {
  inline: boolean;
  gutter: boolean;
  hover: "line" | "annotation" | "off";
  allSteps: boolean;
}

export function setting<K extends keyof Looks>(name: K, scope?: ConfigurationScope): Looks[K] | undefined {
  return workspace.getConfiguration("regent", scope).get<Looks[K]>(name);
}

/** What is run and who is talked to are the user's choice alone: a workspace's value is never read. */
export function userSetting(name: "program" | "home"): string {
  const value = workspace.getConfiguration("regent").inspect(name)?.globalValue;
  return typeof value === "string" ? value : "";
}

export async function toggle(name: "inline" | "gutter" | "allSteps"): Promise<void> {
  const settings = workspace.getConfiguration("regent");
  const isGlobal = settings.inspect(name)?.workspaceValue === undefined;
  await settings.update(name, !setting(name), isGlobal);
}
