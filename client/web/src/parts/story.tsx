// The story of one line: who wrote it and why, above the conversation at that call.

import { counted, oneLine, short, stepKey, visible } from "../format";
import { useQuery } from "../live";
import type { Cause, Commit, Evidence, Why } from "../protocol";
import { useWorkspace } from "../workspace";
import { RecordedCall } from "./call";
import { Byline, Candidates, conversationLink, gist, Time, tintOf, who } from "./cause";
import { Conversation, useConversation } from "./conversation";
import { DiffExcerpt, type Mark } from "./diff";
import type { Entry } from "./entries";
import { Pending } from "./note";

const EVIDENCE: Record<Evidence, string> = {
  declared: "The call's input states this text",
  observed: "It changed while the call ran, and nothing else explains it",
  matched: "It was recognised in an imported or shared record",
};

interface Props {
  mark: Mark;
  cause: Cause;
  evidence?: Evidence;
  commit?: Commit;
  at?: string;
}

export function Story({ mark, cause, evidence, commit, at }: Props) {
  const workspace = useWorkspace();
  const { data } = useQuery("why", { path: workspace.absolute(mark.path), line: mark.line, at }, { keep: true });
  const why = data?.step === cause.step ? data : undefined;
  const link = conversationLink(workspace, cause);
  return (
    <aside class="pane story" aria-label="The line's story">
      <header class="bar">
        <Byline cause={cause} />
        {evidence && (
          <span class="tag" title={EVIDENCE[evidence]}>
            {evidence}
          </span>
        )}
        {link && (
          <a class="end" href={link}>
            Conversation
          </a>
        )}
      </header>
      {cause.session && cause.step ? (
        <>
          <div class={`lead ${tintOf(workspace, cause)}`}>
            <h3>Prompt</h3>
            <p class="asked" tabIndex={0}>
              {visible(why?.prompt ?? cause.prompt ?? gist(cause)).trim()}
            </p>
            <History why={why} />
          </div>
          <AtCall key={cause.session} session={cause.session} step={cause.step} call={cause.tool_call_id} mark={mark} />
        </>
      ) : (
        <div class="sheet">
          <h2>{commit ? visible(commit.summary) : gist(cause)}</h2>
          {commit && (
            <div class="facts">
              <span>{commit.author}</span>
              <Time time={commit.time} />
              <span>
                commit <span class="id">{short(commit.id)}</span>
              </span>
            </div>
          )}
          {cause.origin === "baseline" && (
            <p class="faint">This line was there when recording began, or came through git with no record.</p>
          )}
          {cause.origin === "outside" && !cause.operation && (
            <p class="faint">No call accounts for it: a person, their editor or another program wrote it.</p>
          )}
          <Candidates cause={cause} />
          {why?.diff && <DiffExcerpt diff={why.diff} mark={mark} />}
          <History why={why} />
        </div>
      )}
    </aside>
  );
}

function AtCall({
  session,
  step,
  call,
  mark,
}: {
  session: string;
  step: string;
  call: Cause["tool_call_id"];
  mark: Mark;
}) {
  const isTarget = ({ message }: Entry) =>
    message.role === "call" && (message.step ? message.step === step : message.tool_call_id === call);
  const conversation = useConversation(session, isTarget);
  const { data, refusal, rows, target } = conversation;
  if (!data) return <Pending refusal={refusal} />;
  if (!target) {
    return (
      <div class="sheet">
        <p class="faint">The recorded conversation does not have this call.</p>
        <RecordedCall step={step} mark={mark} />
      </div>
    );
  }
  return (
    <Conversation
      conversation={conversation}
      selected={target}
      mark={mark}
      reveal={{ row: rows.indexOf(target), reason: `${step} ${mark.line}`, place: "top" }}
    />
  );
}

function History({ why }: { why: Why | undefined }) {
  const workspace = useWorkspace();
  if (!why || why.history.length < 2) return null;
  return (
    <details class="history">
      <summary>{counted(why.history.length, "version")} of this line</summary>
      {why.history.map((version) => (
        <a
          class={tintOf(workspace, version)}
          href={version.step ? workspace.link("step", stepKey(version.step)) : undefined}
        >
          <div class="facts">
            <span class="who">{who(version)}</span>
            <span>{version.origin === "baseline" ? "was there" : version.change}</span>
            <Time time={version.time} />
            <span class="gist">{gist(version)}</span>
          </div>
          <code>{oneLine(version.text)}</code>
        </a>
      ))}
    </details>
  );
}
