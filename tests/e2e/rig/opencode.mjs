// Stands for OpenCode: loads the plugin that is named, and makes the callback that each line of its input describes.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const source = readFileSync(process.argv[2], "base64");
const { Regent } = await import(`data:text/javascript;base64,${source}`);

/** @type {Record<string, Function>} */
let hooks = {};
const sessions = new Map();
const client = { session: { get: async (/** @type {any} */ { path }) => ({ data: sessions.get(path.id) }) } };

// A recorded time becomes the moment at which it is first seen.
const moments = new Map();
const retimed = (/** @type {string} */ _, /** @type {unknown} */ value) =>
  typeof value === "number" && value > 1e12 ? (moments.get(value) ?? moments.set(value, Date.now()).get(value)) : value;

for await (const line of createInterface({ input: process.stdin })) {
  const { event, payload } = JSON.parse(line, retimed);
  if (event === "event:session.created") sessions.set(payload.properties.info.id, payload.properties.info);
  if (event === "exit") process.exit();
  if (event === "plugin.load") {
    await hooks.dispose?.();
    hooks = await Regent({ ...payload, client });
  } else if (event.startsWith("event:")) hooks.event({ event: payload });
  else await hooks[event]?.(payload.input, payload.output);
  console.log();
}
await hooks.dispose();
