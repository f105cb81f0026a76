// Answers that follow the record: each query is asked again when the daemon tells of a change.

import { useEffect, useState } from "preact/hooks";
import type { Queries } from "./protocol";
import { asRefusal, listen, type Refusal, request } from "./server";

const RETRY_MS = 1000;
const POLL_MS = 3000;

const changes = new EventTarget();
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Holds the subscription, and says why there is none. */
export function useSubscription(root: string | undefined): Refusal | undefined {
  const [outage, setOutage] = useState<Refusal>();
  const [isHidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const note = () => setHidden(document.hidden);
    document.addEventListener("visibilitychange", note);
    return () => document.removeEventListener("visibilitychange", note);
  }, []);
  useEffect(() => {
    // A browser gives all tabs six connections between them, so a hidden one holds none.
    if (isHidden) return;
    const stop = new AbortController();
    const heed = () => {
      setOutage(undefined);
      changes.dispatchEvent(new Event("change"));
    };
    void (async () => {
      while (!stop.signal.aborted) {
        const refusal = await listen(root, stop.signal, heed).catch(asRefusal);
        if (refusal && !stop.signal.aborted) setOutage(refusal);
        await pause(refusal ? RETRY_MS : RETRY_MS / 10);
      }
    })();
    return () => stop.abort();
  }, [root, isHidden]);
  return outage;
}

export interface Answer<T> {
  data?: T;
  /** Never an outage, which the shell tells of once for all queries. */
  refusal?: Refusal;
}

interface Manner {
  /** Also ask now and then, for what no notice tells of. */
  poll?: boolean;
  /** Keep the last answer until the one for new parameters has come. */
  keep?: boolean;
}

/** With no parameters, nothing is asked. An answer that has not changed stays the same object. */
export function useQuery<M extends keyof Queries>(
  method: M,
  parameters: Queries[M][0] | undefined,
  { poll = false, keep = false }: Manner = {},
): Answer<Queries[M][1]> {
  const body = parameters && JSON.stringify(parameters);
  const [held, hold] = useState<Answer<Queries[M][1]> & { body?: string; text?: string }>({});
  useEffect(() => {
    if (!body) return;
    const stop = new AbortController();
    const { signal } = stop;
    let [isBusy, isStale, timer] = [false, false, 0];
    const ask = async () => {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      clearTimeout(timer);
      let took = 0;
      while (isStale && !signal.aborted && !document.hidden) {
        isStale = false;
        const started = performance.now();
        try {
          const text = await (await request(`/api/${method}`, { method: "POST", body, signal })).text();
          hold((old) => (old.body === body && old.text === text ? old : { body, text, data: JSON.parse(text) }));
        } catch (error) {
          const refusal = asRefusal(error);
          if (!refusal.isOutage) hold({ body, refusal });
        }
        // However busy the agent is, the page takes a small share of the daemon's time.
        took = performance.now() - started;
        await pause(Math.max(200, 3 * took));
      }
      isBusy = false;
      if (poll && !signal.aborted) timer = window.setTimeout(ask, Math.max(POLL_MS, 8 * took));
    };
    changes.addEventListener("change", ask, { signal });
    void ask();
    return () => stop.abort();
  }, [method, body, poll]);
  return body && (held.body === body || keep) ? held : {};
}
