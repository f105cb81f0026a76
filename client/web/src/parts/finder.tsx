// Finding a file by a few letters of its path. Before any are typed, those that agents wrote most of come first.

import fuzzysort from "fuzzysort";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { classes, counted, visible } from "../format";
import { useQuery } from "../live";
import type { ListedFile } from "../protocol";
import { go } from "../route";
import { useWorkspace } from "../workspace";
import { List } from "./list";
import { Note, Pending } from "./note";

interface Match {
  file: ListedFile;
  letters?: readonly number[];
}

function matching(files: ListedFile[], typed: string): Match[] {
  if (!typed) return files.toSorted((a, b) => b.agent_lines - a.agent_lines).map((file) => ({ file }));
  return fuzzysort
    .go(typed, files, { key: "path", limit: 200, threshold: 0 })
    .map((found) => ({ file: found.obj, letters: found.indexes }));
}

function Path({ file, letters = [] }: Match) {
  const name = file.path.lastIndexOf("/") + 1;
  const cuts = [...new Set([0, name, ...letters, ...letters.map((at) => at + 1)])].sort((a, b) => a - b);
  return (
    <span class="gist">
      {cuts.map((at, nth) => (
        <span class={classes(at < name && "faint", letters.includes(at) && "hit")}>
          {visible(file.path.slice(at, cuts[nth + 1]))}
        </span>
      ))}
    </span>
  );
}

export function Finder({ close }: { close?: () => void }) {
  const workspace = useWorkspace();
  const { data, refusal } = useQuery("files", { cwd: workspace.cwd });
  const [typed, setTyped] = useState("");
  const [cursor, select] = useState(0);
  const [, name = "", line] = /^(.*?)(?::(\d*))?$/.exec(typed.trim()) ?? [];
  const matches = useMemo(() => matching(data?.files ?? [], name), [data, name]);
  const most = useMemo(() => (data?.files ?? []).reduce((most, file) => Math.max(most, file.agent_lines), 1), [data]);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const link = (match: Match) => workspace.link("files", match.file.path, { line });
  const onKeyDown = (event: KeyboardEvent) => {
    const [move, match] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], matches[cursor]];
    if (move) {
      event.preventDefault();
      select(Math.max(0, Math.min(matches.length - 1, cursor + move)));
    } else if (event.key === "Enter" && match) {
      event.preventDefault();
      go(link(match));
      close?.();
    } else if (event.key === "Escape" && !close) {
      input.current?.blur();
    }
  };
  return (
    <div class="finder pane">
      <input
        ref={input}
        aria-label="Find a file"
        placeholder={
          data ? `Find among ${counted(data.files.length, "file")}; add :LINE to go to a line` : "Find a file"
        }
        spellcheck={false}
        value={typed}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          select(0);
        }}
        onKeyDown={onKeyDown}
      />
      {!data ? (
        <Pending refusal={refusal} />
      ) : matches.length === 0 ? (
        <Note title="No recorded file matches." />
      ) : (
        <List label="Files" rows={matches} height={28} reveal={{ row: cursor, reason: `${cursor} ${name}` }}>
          {(match, at) => (
            <a class={classes("row", at === cursor && "selected")} href={link(match)} onClick={close}>
              <Path {...match} />
              {match.file.agent_lines > 0 && (
                <>
                  <span class="faint">{counted(match.file.agent_lines, "line")} by agents</span>
                  <span class="meter">
                    <i style={{ width: `${(100 * match.file.agent_lines) / most}%` }} />
                  </span>
                </>
              )}
            </a>
          )}
        </List>
      )}
    </div>
  );
}
