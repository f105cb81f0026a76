// `files`: the list of files. `files/PATH?line=N&at=STEP`: one of them with its blame.

import { useQuery } from "../live";
import { BlamedFile } from "../parts/blame";
import { Finder } from "../parts/finder";
import { Note, Pending, Sentence } from "../parts/note";
import type { Route } from "../route";
import { useWorkspace } from "../workspace";

export function FilesView({ subject, options: { line, at } }: Route) {
  const workspace = useWorkspace();
  const { data, refusal } = useQuery("blame", subject ? { path: workspace.absolute(subject), at } : undefined, {
    poll: !at,
  });
  if (!subject)
    return (
      <div class="column">
        <Finder />
      </div>
    );
  if (refusal) {
    return (
      <Note title={<Sentence text={refusal.message} />}>
        <a href={workspace.link("sessions", "", { path: subject })}>See the steps that changed it</a>
      </Note>
    );
  }
  if (!data) return <Pending />;
  return (
    <BlamedFile key={subject} blame={data} line={/^[1-9]\d*$/.test(line ?? "") ? Number(line) : undefined} at={at} />
  );
}
