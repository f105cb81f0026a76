// regent's plugin for OpenCode: it tells the daemon of each prompt, call and message, in order.
//
// It runs inside OpenCode, where an exception fails a tool call. So no callback throws, or waits over a second.
// OpenCode takes every export for a plugin, so there is one.

import { DEADLINE_MS, Outbox, PATIENCE_MS, within } from "../plugin/outbox.js";

/** How long rows wait for an event to travel with. */
const LINGER_MS = 50;
/** How many messages of a session are remembered, for parts that are updated late. */
const MESSAGES_KEPT = 64;

/** @typedef {Record<string, any>} Json OpenCode's own objects, which are passed on whole. */
/** @typedef {{part: Json, allowed?: number}} Call */

/** OpenCode goes on changing its objects. @template T @param {T} value @returns {T} */
function copy(value) {
  return value && JSON.parse(JSON.stringify(value));
}

/** Turns one session's stream of updates into events and finished rows. */
class Session {
  /** @type {Session | undefined} The session whose subagent this is. */
  parent;
  /** @type {Promise<unknown>} Settles once its ancestors are known. */
  placed = Promise.resolve();
  /** @type {Json | undefined} The call that started it. */
  launch;
  /** @type {"idle" | "busy" | "stopping"} */
  phase = "idle";
  /** @type {{turn?: string, model?: string, agent?: string, error?: string}} What each event repeats. */
  state = {};
  /** @type {Map<string, Json>} */
  messages = new Map();
  /** @type {Map<string, Json>} Parts that are still being written. */
  unfinished = new Map();
  /** @type {Map<string, Call>} Those that have begun and not ended, by call id. */
  calls = new Map();
  /** @type {Map<string, Json>} Not sent yet, by the id of their part or message. */
  rows = new Map();
  /** @type {Json[]} Typed while the model was at work, and not yet put to it. */
  prompts = [];
  /** @type {Set<string>} The messages that came as prompts. */
  prompted = new Set();

  /** @param {string} id @param {Folder} folder */
  constructor(id, folder) {
    this.id = id;
    this.folder = folder;
  }

  /** @returns {Session} */
  root() {
    return this.parent?.root() ?? this;
  }

  /** @param {string} event @param {Json} [more] */
  send(event, more) {
    const fields = { event, cwd: this.folder.cwd, ...this.state, ...more, rows: [...this.rows.values()] };
    const payload = () => JSON.stringify({ ...fields, session: this.root().id, child: this.parent && this.id });
    this.folder.outbox.add(payload, this.placed);
    this.rows.clear();
  }

  /** @param {string} id @param {Json} row */
  keep(id, row) {
    if (this.rows.size === 0) setTimeout(() => this.rows.size > 0 && this.send("rows"), LINGER_MS);
    this.rows.set(id, row);
  }

  /** A prompt that is typed during a turn counts from when the model is given it. @param {Json} row */
  onPrompt(row) {
    this.prompted.add(row.info.id);
    this.prompts.push(row);
    if (this.phase === "idle") this.putPrompts();
  }

  putPrompts() {
    const isTyped = (/** @type {Json} */ part) => !part.synthetic && (part.text?.trim() || part.prompt || part.url);
    for (const { info, parts } of this.prompts.splice(0)) {
      this.state = { turn: info.id, model: info.model?.modelID, agent: info.agent };
      this.rows.delete(info.id);
      this.rows.set(info.id, { info, parts });
      const finished = /^<task id="([^"]+)"/.exec(parts[0]?.text ?? "")?.[1] ?? "";
      this.send(parts.some(isTyped) ? "prompt" : "notice", { part: this.folder.sessions.get(finished)?.launch });
    }
  }

  /** @param {Json} info */
  onMessage(info) {
    const isNew = !this.messages.has(info.id);
    this.messages.set(info.id, info);
    if (this.messages.size > MESSAGES_KEPT) this.messages.delete(this.messages.keys().next().value ?? "");
    if (info.role === "user") {
      delete info.summary; // The diffs of all that changed during its turn.
    } else if (info.time.completed) {
      this.keepUnfinished(info);
      this.keep(info.id, { info, parts: [] });
      this.unfinished.forEach((part, id) => part.messageID === info.id && this.unfinished.delete(id));
      this.calls.forEach(({ part }, id) => part.messageID === info.id && this.calls.delete(id));
      if (this.phase === "stopping") this.onIdle();
    } else if (isNew) {
      if (info.parentID !== this.state.turn) this.putPrompts();
      this.phase = "busy";
      this.state = { ...this.state, model: info.modelID, error: undefined };
    }
  }

  /** Some providers end a text only after the calls that follow it. @param {Json} info */
  keepUnfinished(info) {
    for (const part of this.unfinished.values()) {
      if (part.messageID !== info.id || !part.text) continue;
      this.keep(part.id, { info, parts: [part] });
      this.unfinished.delete(part.id);
    }
  }

  /** @param {Json} part */
  onPart(part) {
    const info = this.messages.get(part.messageID);
    // A result that is pruned is updated, and has nothing new.
    if (!info || this.prompted.has(info.id) || part.state?.time?.compacted) return;
    if (info.role === "user") {
      return this.keep(info.id, { info, parts: [...(this.rows.get(info.id)?.parts ?? []), part] });
    }
    const status = part.state?.status;
    const isOver = status ? status === "completed" || status === "error" : !part.time?.start || part.time.end;
    const hasBegun = status === "running" && this.unfinished.get(part.id)?.state.status !== "running";
    if (isOver) this.unfinished.delete(part.id);
    else this.unfinished.set(part.id, part);
    if (status && (isOver || hasBegun)) this.keepUnfinished(info);
    if (isOver || hasBegun) this.keep(part.id, { info, parts: [part] });
    const child = this.folder.sessions.get(part.state?.metadata?.sessionId);
    if (child) child.launch = { id: part.id, callID: part.callID, tool: part.tool };
    // No hook follows a call that fails or is denied.
    if (isOver) this.endCall(this.calls.has(part.id) ? part.id : part.callID, part.state);
  }

  /** @param {Json} input @param {Json} args */
  onBefore({ callID, tool }, args) {
    const known = [...this.unfinished.values()].findLast((part) => part.callID === callID);
    const part = { id: known?.id, messageID: known?.messageID, callID, tool, state: { input: args } };
    this.calls.set(callID, { part });
    this.send("before", { part });
  }

  /** An MCP tool's result is the server's own. @param {Json} input @param {Json} [result] */
  onAfter({ callID, args }, result) {
    if (!result) return;
    const output = result.output ?? result.content?.map((/** @type {Json} */ item) => item.text ?? "").join("\n");
    const status = result.isError ? "error" : "completed";
    // Another plugin may have changed the arguments.
    this.endCall(callID, copy({ status, output, metadata: result.metadata }), copy(args));
  }

  /** @param {string} id @param {Json} state @param {Json} [args] */
  endCall(id, state, args) {
    const { part, allowed } = this.calls.get(id) ?? {};
    if (!part) return;
    this.calls.delete(id);
    const ended = { ...part, state: { ...state, input: args ?? part.state.input } };
    this.send("after", { part: ended, duration_ms: allowed && Math.max(0, Date.now() - allowed) });
    if (this.phase === "stopping") this.onIdle();
  }

  /** After an interruption, a session is idle before its calls have ended. */
  onIdle() {
    this.phase = this.calls.size > 0 ? "stopping" : "idle";
    if (this.phase === "stopping") return;
    this.send("idle");
    this.putPrompts();
  }

  end() {
    this.putPrompts();
    this.send("end");
    this.folder.sessions.delete(this.id);
  }
}

/** The sessions of the folder that OpenCode has loaded the plugin for. */
class Folder {
  outbox = new Outbox("opencode");
  /** @type {Map<string, Session>} */
  sessions = new Map();
  /** @type {Map<string, Call>} The call behind each open request for permission. */
  requests = new Map();

  /** @param {Json} context */
  constructor({ directory, client }) {
    this.cwd = directory;
    this.client = client;
  }

  /** @param {string} id @param {Json} [info] Looked up if it is not given. */
  session(id, info) {
    const known = this.sessions.get(id);
    if (known) return known;
    const session = new Session(id, this);
    this.sessions.set(id, session);
    const place = async () => {
      const { parentID } = info ?? (await this.client.session.get({ path: { id } })).data;
      if (parentID) await (session.parent = this.session(parentID)).placed;
    };
    session.placed = within(place(), DEADLINE_MS / 2);
    return session;
  }

  /** @param {Json} event */
  onEvent({ type, properties: about }) {
    const session = this.sessions.get(about.sessionID);
    if (type === "message.part.delta") {
      const part = session?.unfinished.get(about.partID);
      if (part && about.field === "text") part.text += about.delta;
    } else if (type === "message.part.updated") {
      this.session(about.part.sessionID).onPart(copy(about.part));
    } else if (type === "message.updated") {
      this.session(about.info.sessionID).onMessage(copy(about.info));
    } else if (type === "permission.asked" || type === "permission.updated") {
      const call = session?.calls.get(about.tool?.callID ?? about.callID);
      if (!call) return;
      this.requests.set(about.id, call);
      session?.send("permission", { part: call.part });
    } else if (type === "permission.replied") {
      const id = about.requestID ?? about.permissionID;
      Object.assign(this.requests.get(id) ?? {}, { allowed: Date.now() });
      this.requests.delete(id);
    } else if (type === "session.created") {
      const created = this.session(about.info.id, about.info);
      created.rows.set(created.id, { session: copy(about.info) });
      created.send("start");
    } else if (type === "session.error" && session && about.error?.name !== "MessageAbortedError") {
      session.state.error = String(about.error?.data?.message ?? about.error?.name);
    } else if (type === "session.idle") {
      session?.onIdle();
    } else if (type === "session.deleted") {
      this.sessions.get(about.info.id)?.end();
    } else if (type === "server.instance.disposed") {
      this.end();
    }
  }

  /** Subagents first, since an event after its end would revive a session. */
  end() {
    [...this.sessions.values()].sort((a, b) => Number(!a.parent) - Number(!b.parent)).forEach((one) => one.end());
  }
}

/** @type {Set<Function>} A server loads the plugin for each folder, and warns if there are many listeners. */
const atExit = new Set();
const exit = () => atExit.forEach((act) => act());

/** @param {Json} context */
export const Regent = async (context) => {
  const folder = new Folder(context);
  /** @param {(input: Json, output: Json) => unknown} act */
  const safely = (act) => async (/** @type {any} */ input, /** @type {any} */ output) => {
    try {
      act(input, output);
    } catch {
      // A shape that this version does not know. `rgt import` can still read the session.
    }
  };
  /** For the callbacks that OpenCode waits for. @param {(input: Json, output: Json) => unknown} act */
  const awaited = (act) => async (/** @type {any} */ input, /** @type {any} */ output) => {
    await safely(act)(input, output);
    await within(folder.outbox.done, PATIENCE_MS);
  };
  const onExit = safely(() => {
    folder.end();
    folder.outbox.abandon();
  });
  if (atExit.size === 0) process.once("exit", exit);
  atExit.add(onExit);
  return {
    event: safely(({ event }) => folder.onEvent(event)),
    "chat.message": awaited((_, { message: info, parts }) => {
      folder.session(info.sessionID).onPrompt(copy({ info, parts }));
    }),
    "tool.execute.before": awaited((input, { args }) => folder.session(input.sessionID).onBefore(input, copy(args))),
    "tool.execute.after": awaited((input, result) => folder.session(input.sessionID).onAfter(input, result)),
    dispose: awaited(() => {
      folder.end();
      folder.outbox.done.then(() => atExit.delete(onExit) && atExit.size === 0 && process.off("exit", exit));
    }),
  };
};
