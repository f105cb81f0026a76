// The page's side of the highlighting workers.

import { useEffect, useState } from "preact/hooks";
import type { Done, Job } from "./worker";

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

const LONG_TEXT = 60_000;
const LONGEST_TEXT = 4_000_000;
const PATIENCE_MS = 30_000;

const rules = { createScriptURL: (() => "/highlight.js") as (ignored: string) => string };
const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("worker", rules);

const keyOf = (job: Job) => `${job.language}\n${job.text}`;

/** One job at a time, so that those for rows that have scrolled away are never started. */
class Queue {
  private readonly waiting = new Map<Job, (lines: Done) => void>();
  /** Neighbouring rows ask for the same text. */
  private readonly recent = new Map<string, Done>();
  private worker?: Worker;
  private isBusy = false;

  constructor(private readonly mostKept: number) {}

  /** Returns what withdraws the job. */
  add(job: Job, deliver: (lines: Done) => void): () => void {
    const known = this.recent.get(keyOf(job));
    if (known) deliver(known);
    else this.waiting.set(job, deliver);
    this.advance();
    return () => void this.waiting.delete(job);
  }

  private advance(): void {
    const next = this.waiting.keys().next().value;
    if (this.isBusy || !next) return;
    const finish = (lines: Done) => {
      clearTimeout(watchdog);
      this.isBusy = false;
      this.recent.set(keyOf(next), lines);
      for (const key of [...this.recent.keys()].slice(0, -this.mostKept)) this.recent.delete(key);
      for (const [job, deliver] of this.waiting) {
        if (job.language === next.language && job.text === next.text && this.waiting.delete(job)) deliver(lines);
      }
      this.advance();
    };
    const giveUp = () => {
      this.worker?.terminate();
      this.worker = undefined;
      finish([]);
    };
    const watchdog = setTimeout(giveUp, PATIENCE_MS);
    this.isBusy = true;
    this.worker ??= new Worker(policy.createScriptURL(""));
    this.worker.onmessage = ({ data }: MessageEvent<Done>) => finish(data);
    this.worker.onerror = giveUp;
    this.worker.postMessage(next);
  }
}

const [quick, slow] = [new Queue(32), new Queue(2)];

export function languageOf(path: string): string {
  return path.split(/[./]/).pop()?.toLowerCase() ?? "";
}

/** For each line, what `Coloured` takes. It may be of an earlier text for a moment. */
export function useColours(language: string, text: string): Done {
  const [lines, deliver] = useState<Done>([]);
  useEffect(() => {
    if (!language || !text || text.length > LONGEST_TEXT) return;
    return (text.length > LONG_TEXT ? slow : quick).add({ language, text }, deliver);
  }, [language, text]);
  return lines;
}
