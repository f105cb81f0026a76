// The views of a workspace. A new one is a file in this folder and a line here.

import type { ComponentType } from "preact";
import type { Route } from "../route";
import { AuditView } from "./audit";
import { ConversationView } from "./conversation";
import { FilesView } from "./files";
import { SearchView } from "./search";
import { SessionsView } from "./sessions";
import { StatsView } from "./stats";
import { StepView } from "./step";

export interface View {
  /** Its part of a link. */
  name: string;
  component: ComponentType<Route>;
  /** For one that is in the bar at the top. */
  tab?: { title: string; key: string };
}

export const VIEWS: View[] = [
  { name: "sessions", component: SessionsView, tab: { title: "Sessions", key: "s" } },
  { name: "files", component: FilesView, tab: { title: "Files", key: "f" } },
  { name: "search", component: SearchView, tab: { title: "Search", key: "q" } },
  { name: "stats", component: StatsView, tab: { title: "Stats", key: "a" } },
  { name: "audit", component: AuditView, tab: { title: "Audit", key: "u" } },
  { name: "conversation", component: ConversationView },
  { name: "step", component: StepView },
];
