// Who did something, in words and colours.

import { ago, oneLine, short, stepKey, when } from "../format";
import type { Cause, FileChange, Outcome } from "../protocol";
import { useWorkspace, type Workspace } from "../workspace";

export function tintOf(workspace: Workspace, cause: Cause): string {
  return cause.origin === "agent" ? workspace.tint(cause.session) : `tint-${cause.origin}`;
}

export function who(cause: Cause): string {
  return cause.operation ? "regent" : (cause.agent ?? cause.origin);
}

export function gist(cause: Cause): string {
  if (cause.operation) return cause.operation.command;
  if (cause.origin === "agent") return oneLine(cause.prompt ?? cause.subagent?.task ?? `A call of ${cause.tool}`);
  return {
    outside: "Changed outside any call",
    baseline: "Before recording",
    uncertain: "Several writers are possible",
  }[cause.origin];
}

export function Time({ time }: { time: string | null | undefined }) {
  return time ? (
    <time dateTime={time} title={when(time)}>
      {ago(time)}
    </time>
  ) : null;
}

export function Byline({ cause }: { cause: Cause }) {
  const workspace = useWorkspace();
  return (
    <div class={`facts ${tintOf(workspace, cause)}`}>
      <span class="who">{who(cause)}</span>
      {cause.subagent && <span title={cause.subagent.task ?? ""}>{cause.subagent.kind ?? "subagent"}</span>}
      {cause.model && (
        <span class="gist" title={cause.model}>
          {cause.model}
        </span>
      )}
      <Time time={cause.time} />
      {cause.step && (
        <a class="id" title="The step and its diff" href={workspace.link("step", stepKey(cause.step))}>
          {short(cause.step)}
        </a>
      )}
    </div>
  );
}

export function conversationLink(workspace: Workspace, cause: Cause): string | undefined {
  return cause.session ? workspace.link("conversation", cause.session, { step: stepKey(cause.step ?? "") }) : undefined;
}

export function Candidates({ cause }: { cause: Cause }) {
  const workspace = useWorkspace();
  return cause.candidates ? (
    <section>
      <h3>Likeliest first</h3>
      {cause.candidates.map((candidate) => (
        <div class="candidate">
          <Byline cause={candidate} />
          <a href={conversationLink(workspace, candidate)}>{gist(candidate)}</a>
        </div>
      ))}
    </section>
  ) : null;
}

export function Counts({ changes }: { changes: Pick<FileChange, "added" | "removed">[] }) {
  const sum = (side: "added" | "removed") => changes.reduce((total, change) => total + change[side], 0);
  return (
    <span class="counts">
      {sum("added") > 0 && <ins>+{sum("added")}</ins>}
      {sum("removed") > 0 && <del>−{sum("removed")}</del>}
    </span>
  );
}

/** Success goes without saying. */
export function OutcomeTag({ outcome }: { outcome: Outcome | null | undefined }) {
  return outcome && outcome !== "succeeded" && outcome !== "unknown" ? (
    <span class={`tag ${outcome}`}>{outcome}</span>
  ) : null;
}
