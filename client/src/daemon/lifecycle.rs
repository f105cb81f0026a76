//! Finding, starting, replacing and stopping the daemon, with a reason when that fails.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use regent_protocol::{Daemon, Home, VERSION};
use rustix::process::Pid;

use super::Connection;
use super::launch::{self, Launch, Unreached};
use crate::error::{Error, Result};

/// Starting and stopping both include finishing what is in the journal.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(2);

/// The daemon that is running, of whichever version. Starts none.
pub fn find(home: &Home) -> Result<Option<(Connection, Daemon)>> {
    check_owner(home)?;
    match launch::connect(home) {
        Ok(stream) => {
            let mut connection = Connection::new(stream, home);
            Ok(connection.greet()?.map(|daemon| (connection, daemon)))
        }
        Err(error) if launch::nobody_listens(&error) => Ok(None),
        Err(error) => Err(explain(home, Unreached::Connect(error))),
    }
}

/// A daemon of this version, started if need be.
pub fn reach(home: &Home) -> Result<(Connection, Daemon)> {
    let (connection, daemon) = start(home)?;
    if daemon.version == VERSION {
        return Ok((connection, daemon));
    }
    dismiss(home, connection, &daemon)?;
    // Hooks that come in between start the new daemon themselves, or spool their events for it.
    crate::service::revive(home);
    let (connection, daemon) = start(home)?;
    if daemon.version != VERSION {
        return Err(Error::new(
            format!("rgt is version {VERSION}, but the daemon started again as version {}", daemon.version),
            "install rgt, rgt-send and regentd from one release, and remove older copies",
        ));
    }
    Ok((connection, daemon))
}

/// Returns once no daemon runs, with the one that did.
pub fn stop(home: &Home) -> Result<Option<Daemon>> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some((connection, daemon)) = find(home)? {
            dismiss(home, connection, &daemon)?;
            return Ok(Some(daemon));
        }
        // A daemon that holds the lock and does not listen is on its way up or down.
        if !is_locked(home) {
            return Ok(None);
        }
        pause(home, deadline, "a daemon holds the lock and does not answer")?;
    }
}

fn start(home: &Home) -> Result<(Connection, Daemon)> {
    let deadline = Instant::now() + PATIENCE;
    check_owner(home)?;
    let mut launch = Launch::new(home);
    loop {
        let stream = launch.connect(deadline, || open_start_log(home)).map_err(|why| explain(home, why))?;
        let mut connection = Connection::new(stream, home);
        if let Some(daemon) = connection.greet()? {
            return Ok((connection, daemon));
        }
        pause(home, deadline, "the daemon keeps hanging up")?;
    }
}

/// Another user's daemon would only hang up. Where a container maps ids, the owner shows as the daemon sees it.
fn check_owner(home: &Home) -> Result<()> {
    let own = rustix::process::geteuid().as_raw();
    match home.socket().metadata() {
        Ok(socket) if socket.uid() != own && launch::connect(home).is_ok() => Err(Error::new(
            format!("the daemon in {} accepts only user {}, and you are {own}", home.path().display(), socket.uid()),
            "run rgt as that user: without sudo, or in a container that has the same user id",
        )),
        _ => Ok(()),
    }
}

fn dismiss(home: &Home, mut connection: Connection, daemon: &Daemon) -> Result<()> {
    // A daemon that hangs up instead of answering is stopping too.
    if let Ok(answer) = connection.call("stop", &()) {
        answer.json()?;
    }
    drop(connection);
    let deadline = Instant::now() + PATIENCE;
    // A hook may start a successor at any moment, which then holds the lock and listens.
    while is_alive(daemon.pid) || (is_locked(home) && launch::connect(home).is_err()) {
        pause(home, deadline, &format!("the daemon (pid {}) has not stopped", daemon.pid))?;
    }
    Ok(())
}

fn pause(home: &Home, deadline: Instant, complaint: &str) -> Result<()> {
    if Instant::now() >= deadline {
        return Err(Error::new(format!("after {} seconds, {complaint}", PATIENCE.as_secs()), see_logs(home)));
    }
    std::thread::sleep(POLL);
    Ok(())
}

fn is_locked(home: &Home) -> bool {
    File::open(home.lock()).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// A zombie counts as gone: the first process of a container often reaps nothing.
fn is_alive(pid: u32) -> bool {
    let exists = i32::try_from(pid)
        .ok()
        .and_then(Pid::from_raw)
        .is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok());
    let is_zombie = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'));
    exists && !fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
}

/// Holds the stderr of the daemon that `rgt` last started. A pipe would break under it when `rgt` exits.
fn start_log(home: &Home) -> PathBuf {
    home.logs().join("start.log")
}

fn open_start_log(home: &Home) -> io::Result<Stdio> {
    let open = || {
        home.create()?;
        fs::create_dir_all(home.logs())?;
        File::create(start_log(home))
    };
    open()
        .map(Stdio::from)
        .map_err(|error| io::Error::other(format!("cannot write in {}: {error}", home.path().display())))
}

fn see_logs(home: &Home) -> String {
    format!("see the daemon's log in {}", home.logs().display())
}

fn explain(home: &Home, why: Unreached) -> Error {
    const CHECK_HOME: &str = "make that a folder that you can write, or set REGENT_HOME to another";
    let socket = home.socket();
    let socket = socket.display();
    match why {
        Unreached::Connect(error) if error.kind() == ErrorKind::PermissionDenied => Error::new(
            format!("not allowed to reach the daemon at {socket}: this looks like a sandbox"),
            "run rgt outside the agent's sandbox, or let the sandbox use that socket; otherwise check who owns it",
        ),
        Unreached::Connect(error) if error.kind() == ErrorKind::WouldBlock => {
            Error::new(format!("the daemon at {socket} accepts no connections"), see_logs(home))
        }
        Unreached::Connect(error) => {
            Error::new(format!("cannot reach the daemon in {}: {error}", home.path().display()), CHECK_HOME)
        }
        Unreached::Spawn(error) if error.kind() == ErrorKind::Other => {
            let cure = format!("inside an agent's sandbox, run rgt outside it; otherwise {CHECK_HOME}");
            Error::new(format!("cannot start the daemon: {error}"), cure)
        }
        Unreached::Spawn(error) => Error::new(
            format!("cannot start {}: {error}", launch::sibling("regentd").unwrap_or("regentd".into()).display()),
            crate::machine::INSTALL_TOGETHER,
        ),
        Unreached::Exited(status) => {
            let said = fs::read(start_log(home)).unwrap_or_default();
            let said = String::from_utf8_lossy(&said);
            let said = said.trim().trim_start_matches("error: ");
            let (reason, cure) = match said.split_once("\nhint: ") {
                Some((reason, cure)) => (reason.to_owned(), cure.to_owned()),
                None if said.is_empty() => (status.to_string(), see_logs(home)),
                None => (said.to_owned(), see_logs(home)),
            };
            Error::new(format!("the daemon could not start: {reason}"), cure)
        }
        Unreached::TimedOut => {
            Error::new(format!("no daemon answered at {socket} within {} seconds", PATIENCE.as_secs()), see_logs(home))
        }
    }
}
