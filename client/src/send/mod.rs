//! `rgt-send AGENT [--home DIR] [--id UUID]`: hands one hook event to the daemon, or to the spool. `--id` is for an
//! event that a plugin has tried to deliver itself: it keeps its id and its time, so a second copy is known for one.
//! `--with KEY=VALUE` adds a field to the payload.
//!
//! An agent waits for this program twice in each tool call, gives its stdout to the model and takes a failure as a
//! veto. So it starts no thread, prints nothing, always exits 0 and waits for nothing past [`HOOK_DEADLINE`].

mod delivery;
mod spool;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use regent_protocol::{HOOK_DEADLINE, Home, Hook, MAX_PAYLOAD_BYTES, MAX_REQUEST_BYTES, NEUTRAL};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use uuid::Uuid;

use crate::agents::LENDER;
use crate::daemon::wire;
use delivery::Delivery;

pub fn main() {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    // An error here means that the spool failed too, which leaves nowhere to report it.
    drop(run());
}

fn run() -> io::Result<()> {
    let (start, id, time) = (Instant::now(), Uuid::now_v7(), Timestamp::now());
    // Read even when the arguments are wrong, so that the agent's write does not fail.
    let (bytes, size) = read_payload(io::stdin(), start + HOOK_DEADLINE);
    let Arguments { agent, home, id: given, fields } =
        arguments(std::env::args_os().skip(1)).ok_or(ErrorKind::InvalidInput)?;
    let home = Home::locate(home)?;
    // With no arguments it cannot know the home that was meant, so it makes none.
    let agent =
        agent.or_else(|| (size > 0 && home.path().is_dir()).then(|| LENDER.into())).ok_or(ErrorKind::InvalidInput)?;
    let (id, began) = given.and_then(|id| Some((id, Hook::time_of(id)?))).unwrap_or((id, time));
    let age = Duration::try_from(time.duration_since(began)).unwrap_or_default();

    let payload = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    let hook = Hook { id, time: began, agent, payload: with_fields(payload, &fields), oversized: None };
    hand_over(&home, hook, size, start + HOOK_DEADLINE.saturating_sub(age))
}

/// Sends an event in the neutral format, as `rgt-send` would.
pub(crate) fn neutral(home: &Home, payload: String) -> io::Result<()> {
    let hook = Hook { id: Uuid::now_v7(), time: Timestamp::now(), agent: NEUTRAL.into(), payload, oversized: None };
    hand_over(home, hook, 0, Instant::now() + HOOK_DEADLINE)
}

fn hand_over(home: &Home, mut hook: Hook, size: u64, deadline: Instant) -> io::Result<()> {
    let request = encode(&mut hook, size);
    let mut delivery = Delivery::new(home, &request);
    let usage = match delivery.advance(deadline.checked_sub(HOOK_DEADLINE / 2).unwrap_or(deadline)) {
        Ok(()) => return Ok(()),
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            // Measuring a full spool takes a while, so it is done during the wait and not after it.
            let usage = spool::Usage::measure(home);
            if delivery.advance(deadline).is_ok() {
                return Ok(());
            }
            usage
        }
        Err(_) => spool::Usage::measure(home),
    };
    spool::keep(home, &hook, usage)
}

#[derive(Debug, Default, PartialEq)]
struct Arguments {
    agent: Option<String>,
    home: Option<PathBuf>,
    id: Option<Uuid>,
    /// As JSON, each with a comma after it.
    fields: String,
}

fn with_fields(mut payload: String, fields: &str) -> String {
    if let Some(brace) = payload.find('{').filter(|_| !fields.is_empty()) {
        payload.insert_str(brace + 1, fields);
    }
    payload
}

fn arguments(mut words: impl Iterator<Item = OsString>) -> Option<Arguments> {
    let Arguments { mut agent, mut home, mut id, mut fields } = Arguments::default();
    while let Some(word) = words.next() {
        match word.to_str()? {
            "--home" => home = Some(words.next()?.into()),
            "--with" => {
                let field = words.next()?.to_string_lossy().into_owned();
                let (key, value) = field.split_once('=')?;
                fields += &format!("{}:{},", serde_json::Value::from(key), serde_json::Value::from(value));
            }
            "--id" => id = words.next()?.to_str()?.parse().ok(),
            word if word.starts_with("--home=") => home = word.strip_prefix("--home=").map(PathBuf::from),
            word if word.starts_with('-') || agent.is_some() => return None,
            word => agent = Some(word.to_owned()),
        }
    }
    Some(Arguments { agent, home, id, fields })
}

/// What arrives before the end or the deadline, and its size. Past the limit, bytes are counted and not kept.
fn read_payload(input: impl AsFd, deadline: Instant) -> (Vec<u8>, u64) {
    let (mut bytes, mut size) = (Vec::new(), 0);
    while wait(&input, PollFlags::IN, deadline).is_ok() {
        bytes.reserve(32 << 10);
        match rustix::io::read(&input, spare_capacity(&mut bytes)) {
            Err(Errno::INTR | Errno::AGAIN) => {}
            Ok(0) | Err(_) => break,
            Ok(count) => size += count as u64,
        }
        if size > MAX_PAYLOAD_BYTES as u64 {
            bytes.clear();
        }
    }
    (bytes, size)
}

/// The request line. A hook that is too large for one is turned into a note of its size.
fn encode(hook: &mut Hook, size: u64) -> Vec<u8> {
    if size.max(hook.payload.len() as u64) <= MAX_PAYLOAD_BYTES as u64 {
        let request = wire::request("hook", hook);
        if request.len() <= MAX_REQUEST_BYTES {
            return request;
        }
    }
    hook.payload = String::new();
    hook.oversized = Some(size);
    wire::request("hook", hook)
}

/// Returns once `file` is ready, or fails with `TimedOut`.
fn wait(file: impl AsFd, ready: PollFlags, until: Instant) -> io::Result<()> {
    loop {
        let left = until.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        let left = Timespec::try_from(left).map_err(io::Error::other)?;
        match rustix::event::poll(&mut [PollFd::new(&file, ready)], Some(&left)) {
            Ok(0) | Err(Errno::INTR) => {}
            Ok(_) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn arguments_name_one_agent_and_perhaps_a_home() {
        let parse = |line: &str| arguments(line.split_whitespace().map(OsString::from));
        let claude = || Arguments { agent: Some("claude".into()), ..Arguments::default() };
        assert_eq!(parse("claude"), Some(claude()));
        assert_eq!(parse(""), Some(Arguments::default()));
        let fields = parse(r#"claude --with cwd=/a="b --with c="#).unwrap().fields;
        assert_eq!(with_fields(r#" {"d":{}}"#.into(), &fields), r#" {"cwd":"/a=\"b","c":"","d":{}}"#);
        for line in ["claude --home /h", "--home /h claude", "claude --home=/h"] {
            assert_eq!(parse(line), Some(Arguments { home: Some("/h".into()), ..claude() }));
        }
        for line in ["--help", "claude --with cwd", "claude --home", "claude codex"] {
            assert_eq!(parse(line), None);
        }
    }

    #[test]
    fn input_that_never_ends_is_taken_as_far_as_it_came() {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"{}").unwrap();
        assert_eq!(read_payload(reader, Instant::now() + Duration::from_millis(200)), (b"{}".to_vec(), 2));
    }

    #[test]
    fn a_payload_over_the_limit_is_sent_as_its_size() {
        let mut hook = Hook {
            id: Uuid::nil(),
            time: Timestamp::UNIX_EPOCH,
            agent: "a".into(),
            payload: "x".into(),
            oversized: None,
        };
        let request: serde_json::Value = serde_json::from_slice(&encode(&mut hook, 1 << 30)).unwrap();
        assert_eq!(request["params"]["oversized"], 1 << 30);
        assert_eq!(request["params"]["payload"], "");
    }
}
