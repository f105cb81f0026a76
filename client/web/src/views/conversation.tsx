// `conversation/SESSION?step=STEP` or `?message=KEY`: a whole conversation, beside the list of its prompts.

import { useMemo, useRef, useState } from "preact/hooks";
import { classes, clock, compact, counted, oneLine, stepKey, when } from "../format";
import { cursorKeys, landmarkKeys, useKeys } from "../keys";
import { Conversation, useConversation } from "../parts/conversation";
import type { Entry } from "../parts/entries";
import { List, type Reveal } from "../parts/list";
import { Note, Pending } from "../parts/note";
import { Seek } from "../parts/seek";
import { adjust, go, type Options, type Route } from "../route";
import { useWorkspace } from "../workspace";

const placeOf = ({ key, message, thread }: Entry): Options =>
  message.step && !thread
    ? { step: stepKey(message.step), message: undefined }
    : { step: undefined, message: key.trim() };

const textOf = ({ message }: Entry) => message.summary ?? message.text;

const isAt = (entry: Entry, { step, message }: Options) =>
  step ? !entry.thread && !!entry.message.step?.startsWith(step) : entry.key.trim() === message;

export function ConversationView({ subject, options }: Route) {
  const workspace = useWorkspace();
  // A link unfolds what it names. Moving about does not, though it changes the link.
  const [moved, setMoved] = useState<{ place: Options; isJump: boolean; by: "key" | "click" }>();
  const isOwnMove = moved && moved.place.step === options.step && moved.place.message === options.message;
  const opened = useRef(options);
  if (!isOwnMove) opened.current = options;
  const conversation = useConversation(subject, (entry) => isAt(entry, opened.current));
  const { data, refusal, rows, isOpen, setOpen } = conversation;
  const cursor = rows.findIndex((entry) => isAt(entry, options));
  const selected = rows[cursor];
  const prompts = useMemo(() => rows.flatMap((entry, at) => (entry.message.role === "user" ? [at] : [])), [rows]);
  const move = (entry: Entry | undefined, by: "key" | "click", isJump = false) => {
    if (!entry) return;
    setMoved({ place: placeOf(entry), isJump, by });
    adjust(placeOf(entry));
  };
  useKeys([
    ...cursorKeys("message", cursor, rows.length, (row) => move(rows[row], "key")),
    ...landmarkKeys("prompt", cursor, prompts, (row) => move(rows[row], "key", true)),
    ["Enter", "Fold or unfold", () => selected && setOpen(selected, !isOpen(selected))],
    [
      "d",
      "Open the call's step",
      () => selected?.message.step && go(workspace.link("step", stepKey(selected.message.step))),
    ],
  ]);
  if (!data) return <Pending refusal={refusal} />;
  const session = workspace.sessions?.find((known) => known.session === data.session);
  const tokens = (kinds: (keyof (typeof data.tokens)[0])[]) =>
    data.tokens.reduce((sum, model) => kinds.reduce((sum, kind) => sum + model[kind], sum), 0);
  const turn = prompts.findLastIndex((row) => row <= cursor);
  const stays = isOwnMove && moved.by === "click" && !moved.isJump;
  const reveal: Reveal = selected
    ? { row: stays ? -1 : cursor, reason: selected.key, place: isOwnMove && !moved.isJump ? undefined : "top" }
    : { row: session?.status === "active" ? rows.length - 1 : -1, reason: "the latest" };
  return (
    <div class={`split sidebar ${workspace.tint(data.session)}`}>
      <nav class="pane">
        <header class="bar">
          <h1>Prompts</h1>
          <span class="end faint">{prompts.length}</span>
        </header>
        <List label="Prompts" rows={prompts} height={34} reveal={{ row: turn, reason: turn }}>
          {(row, at) => {
            const message = rows[row]?.message;
            return (
              <button
                class={classes("outline", at === turn && "selected")}
                onClick={() => move(rows[row], "click", true)}
              >
                <time>{message?.time && clock(message.time)}</time>
                <span>{oneLine(message?.text ?? "")}</span>
              </button>
            );
          }}
        </List>
      </nav>
      <section class="pane reading">
        <header class="bar">
          <div class="facts">
            <span class="who">{data.agent}</span>
            {session?.model && <span>{session.model}</span>}
            {session && <span>{when(session.started)}</span>}
            <span>{counted(data.total, "message")}</span>
            {data.tokens.length > 0 && (
              <span>
                {compact(tokens(["input", "cache_read", "cache_write"]))} tokens in, {compact(tokens(["output"]))} out
              </span>
            )}
            {session?.forked_from && <a href={workspace.link("conversation", session.forked_from)}>its source</a>}
            {session && <span class={session.status}>{session.status}</span>}
          </div>
          <a class="end" href={workspace.link("sessions", data.session, { step: options.step })}>
            Timeline
          </a>
        </header>
        <Seek rows={rows} textOf={textOf} at={cursor} select={(row) => move(rows[row], "key", true)} />
        {rows.length === 0 ? (
          <Note title="Nothing was said in this session, or its transcript was not recorded." />
        ) : (
          <Conversation
            conversation={conversation}
            selected={selected}
            onSelect={(entry) => move(entry, "click")}
            reveal={reveal}
          />
        )}
      </section>
    </div>
  );
}
