// A conversation, with thinking, tool calls and subagents folded.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { classes, clock, counted, oneLine, short, stepKey, uncoloured, visible, when } from "../format";
import { useQuery } from "../live";
import { useWorkspace } from "../workspace";
import { RecordedCall, SpokenCall } from "./call";
import { OutcomeTag } from "./cause";
import { Block } from "./code";
import type { Mark } from "./diff";
import { type Entry, entriesOf, threadKey } from "./entries";
import { List, type Reveal } from "./list";
import { Markdown } from "./markdown";

const LONG_PROMPT = 1200;

const keyOf = (entry: Entry) => entry.key;

/** The entry that `isTarget` picks starts unfolded, as do the thinking just before it and the subagent's part that holds it. */
export function useConversation(session: string | undefined, isTarget: (entry: Entry) => boolean) {
  const { cwd, sessions } = useWorkspace();
  const poll = sessions?.some((known) => known.session === session && known.status === "active");
  const { data, refusal } = useQuery("messages", session ? { cwd, id: session, brief: true } : undefined, { poll });
  const entries = useMemo(() => entriesOf(data?.messages ?? []), [data]);
  const target = useMemo(() => entries.flatMap((entry) => entry.thread ?? [entry]), [entries]).find(isTarget);
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  useLayoutEffect(() => setFolds(new Map()), [target?.key]);
  const holder = target?.message.subagent && threadKey(target.message.subagent);
  const rows = useMemo(
    () =>
      entries.flatMap((entry) =>
        entry.thread && (folds.get(entry.key) ?? entry.key === holder) ? [entry, ...entry.thread] : [entry],
      ),
    [entries, folds, holder],
  );
  const at = target?.message.role === "call" ? rows.indexOf(target) : 0;
  const thought = rows.slice(Math.max(0, at - 2), at).findLast((entry) => entry.message.role === "thinking");
  const isOpen = (entry: Entry) =>
    folds.get(entry.key) ?? (entry === target || entry === thought || entry.key === holder);
  const setOpen = (entry: Entry, open: boolean) => setFolds((old) => new Map(old).set(entry.key, open));
  return { data, refusal, rows, target, isOpen, setOpen };
}

interface Props {
  conversation: ReturnType<typeof useConversation>;
  selected: Entry | undefined;
  reveal: Reveal;
  mark?: Mark;
  onSelect?: (entry: Entry) => void;
}

export function Conversation({ conversation, selected, reveal, mark, onSelect }: Props) {
  const { data, rows, isOpen, setOpen } = conversation;
  const tint = useWorkspace().tint(data?.session);
  return (
    <List
      class={`conversation ${tint}`}
      label="Conversation"
      rows={rows}
      height={40}
      identify={keyOf}
      reveal={reveal}
      follow
    >
      {(entry) => (
        <div
          class={classes(
            "entry",
            entry.thread ? "thread" : entry.message.role,
            !entry.thread && entry.message.subagent && "nested",
            entry === selected && "selected",
          )}
          aria-current={entry === selected}
        >
          <Said
            entry={entry}
            session={data?.session ?? ""}
            mark={entry === selected ? mark : undefined}
            isOpen={isOpen(entry)}
            toggle={() => {
              setOpen(entry, !isOpen(entry));
              onSelect?.(entry);
            }}
          />
        </div>
      )}
    </List>
  );
}

function Said({
  entry,
  session,
  mark,
  isOpen,
  toggle,
}: {
  entry: Entry;
  session: string;
  mark?: Mark;
  isOpen: boolean;
  toggle: () => void;
}) {
  const workspace = useWorkspace();
  const { message, thread, result } = entry;
  const fold = (label: string, gist: string, body: ComponentChildren, aside?: ComponentChildren) => (
    <>
      <div class="fold">
        <button aria-expanded={isOpen} onClick={toggle}>
          <b>{label}</b>
          <span class="gist">{oneLine(gist)}</span>
        </button>
        {aside}
      </div>
      {isOpen && body && <div class="unfolded">{body}</div>}
    </>
  );
  if (thread) {
    const task = thread.find((entry) => entry.message.role === "system")?.message.text;
    return fold(
      "Subagent",
      task ?? message.subagent ?? "",
      null,
      <span class="faint">{counted(thread.length, "message")}</span>,
    );
  }
  switch (message.role) {
    case "user": {
      const isCut = !isOpen && message.text.length > LONG_PROMPT;
      return (
        <div class="prompt">
          {message.time && <time title={when(message.time)}>{clock(message.time)}</time>}
          {visible(isCut ? message.text.slice(0, LONG_PROMPT * 0.7) : message.text.trim())}
          {isCut && (
            <button class="more" onClick={toggle}>
              Show all
            </button>
          )}
        </div>
      );
    }
    case "assistant":
      return <Markdown text={message.text} />;
    case "thinking":
      return fold("Thinking", isOpen ? "" : message.text.replaceAll("**", ""), <Markdown text={message.text} />);
    case "system":
      return fold("System", isOpen ? "" : uncoloured(message.text), <Block text={uncoloured(message.text)} />);
    case "result":
      return fold(
        "Result",
        "",
        <SpokenCall session={session} result={entry.at} />,
        <OutcomeTag outcome={message.outcome} />,
      );
    case "call":
      return fold(
        message.tool ?? "Call",
        message.summary ?? "",
        message.step ? (
          <RecordedCall step={message.step} mark={mark} />
        ) : (
          <SpokenCall session={session} call={entry.at} result={result?.at} />
        ),
        <>
          <OutcomeTag outcome={result?.message.outcome} />
          {message.step && (
            <a class="id" title="The step and its diff" href={workspace.link("step", stepKey(message.step))}>
              {short(message.step)}
            </a>
          )}
        </>,
      );
  }
}
