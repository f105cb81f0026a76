// regent's extension for Pi: it passes on the events that bound a prompt or a call. The rest is in the session's file.
//
// Pi blocks a call whose handler throws. So none throws, waits over a second, or returns anything.

import { Outbox, PATIENCE_MS, within } from "../plugin/outbox.js";

/** @typedef {Record<string, any>} Json Pi's own objects. */

/** For each event, the fields that the daemon reads. @type {Record<string, (event: Json) => Json | false>} */
const EVENTS = {
  session_start: () => ({}),
  message_end: ({ message }) => message.role === "user" && { message: { role: "user", content: bare(message.content) } },
  tool_call: ({ toolName, toolCallId, input }) => ({ toolName, toolCallId, input }),
  tool_result: ({ toolName, toolCallId, input, content, isError }) => {
    return { toolName, toolCallId, input, content: bare(content), isError };
  },
  agent_end: ({ messages }) => {
    const { stopReason, errorMessage } = messages.at(-1) ?? {};
    return { messages: [{ stopReason, errorMessage }] };
  },
  session_shutdown: () => ({}),
};

/** Without the bytes of images. @param {string | Json[]} content */
function bare(content) {
  return Array.isArray(content) ? content.map(({ type, text }) => ({ type, text })) : content;
}

/** @param {Json} pi */
export default function regent(pi) {
  const outbox = new Outbox("pi");
  for (const [type, pick] of Object.entries(EVENTS)) {
    pi.on(type, async (/** @type {Json} */ event, /** @type {Json} */ context) => {
      try {
        const [fields, session] = [pick(event), context.sessionManager];
        if (!fields) return;
        const payload = JSON.stringify({
          event: { type, ...fields },
          session_id: session.getSessionId(),
          transcript_path: session.getSessionFile(),
          forked: Boolean(session.getHeader()?.parentSession),
          cwd: context.cwd,
          model: context.model?.id,
        });
        outbox.add(() => payload);
        await within(outbox.done, PATIENCE_MS);
      } catch {
        // A shape that this version does not know. `rgt import` can still read the session.
      }
    });
  }
}
