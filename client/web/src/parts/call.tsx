// What a tool call was given, what it changed and what it returned.

import { uncoloured } from "../format";
import { useQuery } from "../live";
import { useWorkspace } from "../workspace";
import { Block } from "./code";
import { DiffExcerpt, type Mark } from "./diff";
import { Pending } from "./note";

/** Field by field, so that a command or a file's text reads as it was written. */
export function Input({ value }: { value: unknown }) {
  const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
  return (
    <dl class="fields">
      {Object.entries(isRecord ? value : { input: value }).map(([name, field]) => (
        <>
          <dt>{name}</dt>
          <dd>
            {typeof field === "string" ? (
              <Block text={field} language={/^(command|cmd)$/.test(name) ? "bash" : ""} />
            ) : (
              <Block text={JSON.stringify(field ?? null, null, 2)} language="json" />
            )}
          </dd>
        </>
      ))}
    </dl>
  );
}

export function Output({ text }: { text: string | null | undefined }) {
  return text?.trim() ? (
    <dl class="fields output">
      <dt>result</dt>
      <dd>
        <Block text={uncoloured(text)} />
      </dd>
    </dl>
  ) : null;
}

export function RecordedCall({ step, mark }: { step: string; mark?: Mark }) {
  const { data, refusal } = useQuery("show", { cwd: useWorkspace().cwd, id: step });
  if (!data) return <Pending refusal={refusal} />;
  const exchange = (
    <>
      <Input value={data.arguments} />
      <Output text={data.result} />
    </>
  );
  if (!data.diff) return exchange;
  return (
    <>
      <DiffExcerpt diff={data.diff} isImported={data.imported} mark={mark} />
      <details>
        <summary>Input and result</summary>
        {exchange}
      </details>
    </>
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A call that has no step, by the places of its messages in the conversation. */
export function SpokenCall({ session, call, result }: { session: string; call?: number; result?: number }) {
  const { cwd } = useWorkspace();
  const only = (from?: number) => (from === undefined ? undefined : { cwd, id: session, from, limit: 1 });
  const [input, output] = [useQuery("messages", only(call)), useQuery("messages", only(result))];
  if (!input.data && !output.data) return <Pending refusal={input.refusal ?? output.refusal} />;
  return (
    <>
      {input.data?.messages.map((message) => (
        <Input value={parsed(message.text)} />
      ))}
      <Output text={output.data?.messages[0]?.text} />
    </>
  );
}
