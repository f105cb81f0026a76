// Hands Pi's events to the recorder hook. The rig prepends RECORDER, its command.
import { execSync } from "node:child_process";

const EVENTS = `session_start input before_agent_start agent_start message_end tool_call tool_result tool_execution_end
  agent_end agent_settled session_before_compact session_compact session_shutdown`.split(/\s+/);

export default function (pi) {
  for (const name of EVENTS) {
    pi.on(name, ({ systemPrompt, systemPromptOptions, ...event }, { sessionManager, cwd, model }) => {
      const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile() };
      execSync(RECORDER, { input: JSON.stringify({ event, ...session, cwd, model: model?.id }) });
    });
  }
}
