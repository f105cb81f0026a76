// What stands in a pane that has nothing else to show.

import type { ComponentChildren } from "preact";
import type { Refusal } from "../server";

/** The daemon's wording, in which backticks mark commands. */
export function Sentence({ text }: { text: string }) {
  const parts = `${text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}.`.split("`");
  return <>{parts.map((part, at) => (at % 2 ? <code>{part}</code> : part))}</>;
}

export function Note({ title, children }: { title: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="note">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Pending({ refusal }: { refusal?: Refusal }) {
  if (!refusal) return <div class="note loading">Loading…</div>;
  return (
    <Note title={<Sentence text={refusal.message} />}>
      <Sentence text={refusal.cure} />
    </Note>
  );
}
