// Stands in for Pi: loads the installed extension, and gives it the recorded event on stdin.

import { readFileSync } from "node:fs";

const { event, session_id, transcript_path, cwd, model } = JSON.parse(readFileSync(0, "utf8"));
const source = readFileSync(`${process.env.HOME}/.pi/agent/extensions/regent.js`, "base64");
const extension = await import(`data:text/javascript;base64,${source}`);

const handlers = new Map();
extension.default({ on: handlers.set.bind(handlers) });
const header = () => JSON.parse(readFileSync(transcript_path, "utf8").split("\n")[0] || "{}");
const sessionManager = { getSessionId: () => session_id, getSessionFile: () => transcript_path, getHeader: header };
// Pi takes a handler's result as a verdict on the call.
if ((await handlers.get(event.type)?.(event, { sessionManager, cwd, model: { id: model } })) !== undefined) process.exit(1);
