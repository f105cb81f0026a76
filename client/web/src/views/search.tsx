// `search/?text=TEXT&role=ROLE`: what was said, run and written. With `role=find`, the steps that wrote some code.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { classes, stepKey, visible } from "../format";
import { cursorKeys, useKeys } from "../keys";
import { useQuery } from "../live";
import { Byline, conversationLink, gist, tintOf } from "../parts/cause";
import { Note, Pending } from "../parts/note";
import type { Hit, TextRole } from "../protocol";
import { adjust, go, type Route } from "../route";
import { useWorkspace, type Workspace } from "../workspace";

const PAGE = 30;
const PAUSE_MS = 120;
const FIND = "find";
const ROLES: [TextRole | typeof FIND | undefined, string][] = [
  [undefined, "All"],
  ["prompt", "Prompts"],
  ["reply", "Replies"],
  ["thinking", "Thinking"],
  ["command", "Commands"],
  ["error", "Errors"],
  ["code", "Code"],
  [FIND, "Similar code"],
];

const isSaid = (hit: Hit) => !["code", "command", "error"].includes(hit.role);

function linkOf(workspace: Workspace, hit: Hit): string | undefined {
  return hit.step && !isSaid(hit) ? workspace.link("step", stepKey(hit.step)) : conversationLink(workspace, hit);
}

function Excerpt({ hit }: { hit: Hit }) {
  const characters = Array.from(hit.text);
  const cuts = [0, ...hit.highlights.flat()];
  const parts = cuts.map((at, nth) => visible(characters.slice(at, cuts[nth + 1]).join("")));
  return <>{parts.map((part, nth) => (nth % 2 ? <mark>{part}</mark> : part))}</>;
}

function Found({ hit, isFind, isSelected }: { hit: Hit; isFind: boolean; isSelected: boolean }) {
  const workspace = useWorkspace();
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (isSelected && element.current?.scrollIntoView({ block: "nearest" })), [isSelected]);
  return (
    <article ref={element} class={classes("found", tintOf(workspace, hit), isSelected && "selected")}>
      <header>
        <span class="tag">{isFind ? `${Math.round(hit.score * 100)}%` : hit.role}</span>
        {hit.path && <code class="gist">{visible(hit.line ? `${hit.path}:${hit.line}` : hit.path)}</code>}
        <Byline cause={hit} />
      </header>
      <a class={classes("found-text", !isSaid(hit) && "literal")} href={linkOf(workspace, hit)}>
        <Excerpt hit={hit} />
      </a>
      {hit.role !== "prompt" && hit.step && <div class="gist faint">❯ {gist(hit)}</div>}
    </article>
  );
}

export function SearchView({ options: { text = "", role: wanted } }: Route) {
  const workspace = useWorkspace();
  const role = ROLES.find(([name]) => name === wanted)?.[0];
  const isFind = role === FIND;
  const [typed, setTyped] = useState(text);
  const [limit, setLimit] = useState(PAGE);
  const [cursor, select] = useState(-1);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  useEffect(() => {
    setLimit(PAGE);
    select(-1);
  }, [text, role]);
  useEffect(() => setTyped(text), [text]);
  useEffect(() => {
    const timer = setTimeout(() => adjust({ text: typed }), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const query = { cwd: workspace.cwd, text, roles: role && !isFind ? [role] : [], limit };
  const { data, refusal } = useQuery(isFind ? "find" : "search", text.trim() ? query : undefined, { keep: true });
  const hits = data?.hits ?? [];
  useKeys([
    ...cursorKeys("hit", cursor, hits.length, select),
    ["Enter", "Open the hit", () => hits[cursor] && go(linkOf(workspace, hits[cursor]))],
    ["i", "Type in the field", () => input.current?.select()],
  ]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (!["ArrowDown", "Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.stopPropagation();
    input.current?.blur();
    select(0);
  };
  return (
    <div class="column">
      <section class="pane finder search">
        <input
          ref={input}
          aria-label="Search"
          placeholder={isFind ? "Paste some code" : "Search prompts, replies, thinking, commands, errors and code"}
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <nav>
          {ROLES.map(([name, title]) => (
            <button aria-pressed={name === role} onClick={() => adjust({ role: name })}>
              {title}
            </button>
          ))}
        </nav>
        <div class="hits">
          {text.trim() && !data && <Pending refusal={refusal} />}
          {data && hits.length === 0 && (
            <Note title={isFind ? "No step wrote this, or anything close to it." : "Nothing on record has this."} />
          )}
          {hits.map((hit, at) => (
            <Found hit={hit} isFind={isFind} isSelected={at === cursor} />
          ))}
          {data?.more && (
            <button class="further" onClick={() => setLimit(limit + PAGE)}>
              Show more
            </button>
          )}
        </div>
      </section>
    </div>
  );
}
