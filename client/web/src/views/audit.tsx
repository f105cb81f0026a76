// `audit/SESSION`: the sensitive files, the places outside, the network and the secrets of one session or of all.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { counted, oneLine, short, stepKey } from "../format";
import { useQuery } from "../live";
import { OutcomeTag, Time } from "../parts/cause";
import { Note, Pending } from "../parts/note";
import type { AuditedCall, AuditedSession, Touch } from "../protocol";
import type { Route } from "../route";
import { useWorkspace } from "../workspace";

const ROWS = 10;
const SESSIONS = 50;
const VERBS = { read: "read", write: "wrote", named: "named" };

/** The first few of a long list, and the rest on request. */
function Some<T>({ items, most, children }: { items: T[]; most: number; children: (item: T) => ComponentChildren }) {
  const [shown, setShown] = useState(most);
  return (
    <>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <button class="row faint" onClick={() => setShown(shown * 10)}>
          {items.length - shown} more
        </button>
      )}
    </>
  );
}

function Group<T>({ title, items, children }: { title: string; items: T[]; children: (item: T) => ComponentChildren }) {
  return items.length ? (
    <div>
      <h3>{title}</h3>
      <Some items={items} most={ROWS}>
        {children}
      </Some>
    </div>
  ) : null;
}

function Row({ verb, subject, call }: { verb?: string; subject: string; call: Partial<AuditedCall> }) {
  const workspace = useWorkspace();
  return (
    <a class="row" href={call.step ? workspace.link("step", stepKey(call.step)) : undefined}>
      {verb && <span class="faint">{verb}</span>}
      <b>{oneLine(subject)}</b>
      {call.attempt && <OutcomeTag outcome={call.outcome} />}
      <span class="gist faint">{oneLine(call.summary ?? "")}</span>
      <Time time={call.time} />
    </a>
  );
}

function Findings({ session, withCommands }: { session: AuditedSession; withCommands: boolean }) {
  const workspace = useWorkspace();
  const touch = (touch: Touch) => <Row verb={VERBS[touch.access]} subject={touch.path} call={touch} />;
  return (
    <section class={workspace.tint(session.session)}>
      <h2 class="gist">
        <a class="who" href={workspace.link("audit", session.session)}>
          {oneLine(session.agent)} {short(session.session)}
        </a>{" "}
        {oneLine(session.prompt ?? "")}
      </h2>
      <Group title="Sensitive files" items={session.sensitive}>
        {touch}
      </Group>
      <Group title="Outside the workspace" items={session.outside}>
        {touch}
      </Group>
      <Group title="Network" items={session.network}>
        {(contact) => <Row subject={[contact.through, ...contact.hosts].join(" ")} call={contact} />}
      </Group>
      <Group title="Masked secrets" items={session.masked}>
        {(masking) => <Row verb={masking.role} subject={masking.kinds.join(", ")} call={masking} />}
      </Group>
      <Group title="Commands" items={withCommands ? session.commands : []}>
        {(command) => <Row subject={command.tool} call={command} />}
      </Group>
    </section>
  );
}

export function AuditView({ subject }: Route) {
  const workspace = useWorkspace();
  const { data, refusal } = useQuery("audit", { cwd: workspace.cwd, sessions: subject ? [subject] : [] });
  if (!data) return <Pending refusal={refusal} />;
  const sessions = data.sessions
    .filter((it) => subject || it.sensitive.length + it.outside.length + it.network.length + it.masked.length)
    .sort((a, b) => Number(!a.sensitive.length) - Number(!b.sensitive.length));
  return (
    <section class="pane">
      <header class="bar">
        <h1>Audit</h1>
        <span class="faint">{counted(data.sessions.length, "session")}</span>
        {subject && (
          <a class="end" href={workspace.link("conversation", subject)}>
            Conversation
          </a>
        )}
      </header>
      <div class="sheet">
        {!sessions.length && (
          <Note title="Nothing to report">No call named a sensitive file, a place outside, or the network.</Note>
        )}
        <Some items={sessions} most={SESSIONS}>
          {(session) => <Findings key={session.session} session={session} withCommands={!!subject} />}
        </Some>
        <section class="faint">
          <h3>Not seen</h3>
          {data.blind_spots.map((spot) => (
            <p>{spot}</p>
          ))}
        </section>
      </div>
    </section>
  );
}
