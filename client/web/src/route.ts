// Links: `#/PROJECT/VIEW/SUBJECT?OPTIONS`. They hold no token. `client/src/ui/link.rs` makes them too.

import { useEffect, useState } from "preact/hooks";

export type Options = Record<string, string | undefined>;

export interface Route {
  project: string;
  view: string;
  subject: string;
  options: Options;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function current(): Route {
  const [path = "", ...query] = location.hash.slice(2).split("?");
  const [project = "", view = "", ...subject] = path.split("/").map(decode);
  return {
    project,
    view,
    subject: subject.join("/"),
    options: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

export function href({ project, view, subject, options }: Route): string {
  const query = new URLSearchParams(Object.entries(options).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#/${project}/${view}/${encodeURIComponent(subject).replaceAll("%2F", "/")}${query.size ? `?${query}` : ""}`;
}

export function go(link: string | undefined): void {
  if (link) location.hash = link;
}

/** Changes options of this place, such as the selected line, and adds nothing to the browser's history. */
export function adjust(options: Options): void {
  const route = current();
  location.replace(href({ ...route, options: { ...route.options, ...options } }));
  // The browser's own event comes later than a repeating key may.
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
