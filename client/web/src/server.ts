// Talking to `rgt ui`: the token, single requests, and the stream of notices.

const TOKEN = "token";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly cure: string,
    readonly status: number,
  ) {
    super(message);
  }

  /** Whether no other query would be answered either. */
  get isOutage(): boolean {
    return [0, 401, 403, 503].includes(this.status);
  }
}

export function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal
    ? error
    : new Refusal("`rgt ui` is not running", "start it again, and this page carries on", 0);
}

/** Moves the token from the address into storage, which all tabs share. The address is then a stable link. */
export async function signIn(): Promise<void> {
  const given = new URLSearchParams(location.search);
  history.replaceState(null, "", `/${location.hash}`);
  const [token, ticket] = [given.get("token"), given.get("ticket")];
  try {
    if (token) {
      // An old link must not push out a token that works.
      const { status } = await fetch("/api/daemon", { headers: { authorization: `Bearer ${token}` } });
      if (status !== 401) localStorage.setItem(TOKEN, token);
    } else if (ticket) {
      const redeemed = await request(`/tickets/${encodeURIComponent(ticket)}`, { method: "POST" });
      localStorage.setItem(TOKEN, (await redeemed.json()).token);
    }
  } catch {
    // The first query finds out what is wrong, and says so.
  }
}

export async function request(path: string, options: RequestInit): Promise<Response> {
  const response = await fetch(path, {
    ...options,
    headers: { authorization: `Bearer ${localStorage.getItem(TOKEN)}` },
  });
  if (response.ok) return response;
  const { error } = await response.json();
  throw new Refusal(error.message, error.cure, response.status);
}

/** Calls `heed` once subscribed and at each change, and returns when the daemon has gone. */
export async function listen(root: string | undefined, signal: AbortSignal, heed: () => void): Promise<void> {
  const { body } = await request(`/api/notices${root ? `?cwd=${encodeURIComponent(root)}` : ""}`, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  heed();
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    if (part.value.includes("data:")) heed();
  }
}
