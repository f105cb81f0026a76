// `step/STEP`: one step's diff, beside what was said around it.

import { counted, short, stepKey, visible } from "../format";
import { useKeys } from "../keys";
import { useQuery } from "../live";
import { Input, Output } from "../parts/call";
import { Byline, Candidates, conversationLink, Counts, gist, OutcomeTag, tintOf } from "../parts/cause";
import { DiffPane } from "../parts/diff";
import { Markdown } from "../parts/markdown";
import { Pending } from "../parts/note";
import { go, type Route } from "../route";
import { useWorkspace } from "../workspace";

const FILES_LINKED = 12;

function Said({ title, text }: { title: string; text: string | null | undefined }) {
  return text?.trim() ? (
    <section>
      <h3>{title}</h3>
      <Markdown text={text} />
    </section>
  ) : null;
}

export function StepView({ subject }: Route) {
  const workspace = useWorkspace();
  const { data: step, refusal } = useQuery("show", { cwd: workspace.cwd, id: subject });
  const conversation = step && conversationLink(workspace, step);
  const parent = step?.parent ? workspace.link("step", stepKey(step.parent)) : undefined;
  useKeys([
    ["c", "Open the conversation", () => go(conversation)],
    ["[", "The step before", () => go(parent)],
  ]);
  if (!step) return <Pending refusal={refusal} />;
  const exchange = step.tool && (
    <>
      <Input value={step.arguments} />
      <Output text={step.result} />
    </>
  );
  const snapshots = step.imported
    ? []
    : step.changes.filter((change) => change.kind !== "deleted").slice(0, FILES_LINKED);
  return (
    <div class="split">
      <section class="pane">
        <header class="bar">
          <h1 class="gist">
            {step.tool ?? gist(step)} <span class="faint">{step.tool && visible(step.summary ?? "")}</span>
          </h1>
          <OutcomeTag outcome={step.outcome} />
          {step.imported && (
            <span
              class="tag"
              title="There is no snapshot: the change is what a transcript, a note or a teammate's record stated"
            >
              imported
            </span>
          )}
          {step.taken_back_by && (
            <a class="tag" href={workspace.link("step", stepKey(step.taken_back_by))}>
              taken back by {short(step.taken_back_by)}
            </a>
          )}
          <span class="end faint">
            {step.changes.length ? counted(step.changes.length, "file") : "No file changed"}
          </span>
          <Counts changes={step.changes} />
        </header>
        {step.diff ? <DiffPane diff={step.diff} isImported={step.imported} /> : <div class="sheet">{exchange}</div>}
      </section>
      <aside class={`pane ${tintOf(workspace, step)}`}>
        <header class="bar">
          <Byline cause={step} />
          <span class="end">{parent && <a href={parent}>Step before</a>}</span>
          {conversation && <a href={conversation}>Conversation</a>}
        </header>
        <div class="sheet">
          <Said title="In answer to" text={step.answers} />
          {step.prompt && <div class="prompt">{visible(step.prompt.trim())}</div>}
          <Candidates cause={step} />
          <Said title="Subagent's task" text={step.subagent?.task} />
          <Said title="Thinking" text={step.thinking} />
          <Said title="Said" text={step.reply_before} />
          <Said title="Then said" text={step.reply_after} />
          {snapshots.length > 0 && (
            <section>
              <h3>Blame after this step</h3>
              {snapshots.map(({ path }) => (
                <div>
                  <a href={workspace.link("files", path, { at: stepKey(step.step) })}>{visible(path)}</a>
                </div>
              ))}
            </section>
          )}
          {step.diff && exchange && (
            <details>
              <summary>Input and result</summary>
              {exchange}
            </details>
          )}
        </div>
      </aside>
    </div>
  );
}
