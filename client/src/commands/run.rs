//! `rgt run`: records what a program without hooks changes, as one session in the neutral format.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use regent_protocol::{FailureKind, Home};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Context, ask, here, home};
use crate::error::{Error, Result};
use crate::{child, send, view};

/// How long the command is held up for a daemon that has to start and look at the workspace.
const PATIENCE: Duration = Duration::from_secs(10);
/// The daemon takes a call that is silent for a quarter of an hour for dead, so a long run is several calls.
const CALL_LENGTH: SignedDuration = SignedDuration::from_mins(10);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt run --prompt \"Add type hints\" -- aider src/app.py")]
pub struct Args {
    /// The name that blame shows [default: the program's]
    #[arg(long, value_name = "NAME", value_parser = agent_name)]
    agent: Option<String>,
    /// What the program was asked to do [default: the command]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn agent_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_fit = (1..=256).contains(&name.len()) && !name.contains(|c: char| c == '/' || c.is_control());
    is_fit.then(|| name.into()).ok_or("a name has 1 to 256 bytes, and no `/` or control character")
}

struct Session {
    home: Home,
    /// What every event says.
    fields: Value,
    command: String,
    started: Instant,
    /// The open call, and when it began.
    call: (Uuid, Timestamp),
}

pub fn run(context: &Context, args: Args) -> ExitCode {
    let mut session = Session::begin(context, &args)
        .inspect_err(|Error { cause, cure, .. }| {
            context.terminal.warn(&format!("nothing is recorded: {cause}; {cure}"))
        })
        .ok();
    let ended = child::run(&args.command, || session.iter_mut().for_each(Session::renew));
    let (outcome, output) = match &ended {
        Ok(status) if status.success() => ("succeeded", status.to_string()),
        Ok(status) => (if status.code().is_some() { "failed" } else { "interrupted" }, status.to_string()),
        // It never ran, so it owns nothing.
        Err(error) => ("denied", error.to_string()),
    };
    if let Some(session) = session {
        session.end_call(session.call.0, outcome, &output);
        session.send(json!({"type": "session_end"}));
    }
    match ended {
        Ok(status) => child::end_like(status),
        Err(error) => {
            let cause = format!("cannot run {}: {error}", args.command[0].display());
            context.terminal.report(&Error::new(cause, "check the program's name, its permissions and your PATH"));
            ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
        }
    }
}

impl Session {
    fn begin(context: &Context, args: &Args) -> Result<Self> {
        let words = args.command.iter().map(|word| view::shell_word(&word.to_string_lossy()));
        let program = Path::new(&args.command[0]).file_name().and_then(|name| agent_name(name.to_str()?).ok());
        let (agent, cwd) = (args.agent.clone().or(program).unwrap_or_else(|| "run".into()), here()?.cwd.0);
        let session = Self {
            home: home()?,
            fields: json!({"agent": agent, "session": Uuid::new_v4(), "cwd": cwd.to_string_lossy()}),
            command: Vec::from_iter(words).join(" "),
            started: Instant::now(),
            call: (Uuid::new_v4(), Timestamp::now()),
        };
        let (start, (answer, answered)) = (session.event(json!({"type": "session_start"})), mpsc::channel());
        std::thread::spawn(move || answer.send(ask("event", &start).and_then(|answer| answer.optional::<()>())));
        match answered.recv_timeout(PATIENCE) {
            Ok(Ok(_)) => {}
            Ok(Err(error)) if error.is(FailureKind::NotEnrolled) => return Err(error),
            Ok(Err(error)) => context.terminal.warn(&format!("the run will be recorded late: {}", error.cause)),
            Err(_) => context.terminal.warn("the run will be recorded late: the daemon does not answer"),
        }
        session.send(json!({"type": "prompt", "text": args.prompt.as_ref().unwrap_or(&session.command)}));
        session.start_call();
        Ok(Self { started: Instant::now(), ..session })
    }

    /// The next call opens first, so that no change falls between the two.
    fn renew(&mut self) {
        if Timestamp::now().duration_since(self.call.1) > CALL_LENGTH {
            let (last, _) = std::mem::replace(&mut self.call, (Uuid::new_v4(), Timestamp::now()));
            self.start_call();
            self.end_call(last, "unknown", "still running");
        }
    }

    fn start_call(&self) {
        self.send(json!({"type": "call", "id": self.call.0, "tool": "run", "command": self.command}));
    }

    fn end_call(&self, id: Uuid, outcome: &str, output: &str) {
        // The last call of a long run may be short, and must not pass for a quick command.
        let whole = Some(self.started.elapsed()).filter(|took| *took > CALL_LENGTH.unsigned_abs() / 2);
        self.send(json!({
            "type": "result", "parent": id, "tool": "run", "command": self.command, "outcome": outcome,
            "output": output, "duration_ms": whole.map(|took| took.as_millis() as u64),
        }));
    }

    fn event(&self, own: Value) -> Value {
        [&self.fields, &own].into_iter().filter_map(Value::as_object).flat_map(Clone::clone).collect()
    }

    fn send(&self, own: Value) {
        // An event that cannot even be spooled is counted there, and shown by `rgt status`.
        drop(send::neutral(&self.home, self.event(own).to_string()));
    }
}
