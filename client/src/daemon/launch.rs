//! Connecting to the daemon's socket without ever blocking, and starting `regentd` when nobody listens there.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use regent_protocol::Home;
use rustix::io::FdFlags;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

const POLL: Duration = Duration::from_millis(1);

/// A daemon that is shutting down holds its lock for a moment, and each new one exits at once until it lets go.
const RESTART_PAUSE: Duration = Duration::from_millis(25);

#[derive(Debug)]
pub enum Unreached {
    /// The socket exists, or may, and cannot be used.
    Connect(io::Error),
    Spawn(io::Error),
    Exited(ExitStatus),
    TimedOut,
}

/// One of regent's programs, which are installed side by side.
pub fn sibling(name: &str) -> io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// A non-blocking connection. Fails with `WouldBlock` while the daemon's backlog is full, where std would wait.
pub fn connect(home: &Home) -> io::Result<UnixStream> {
    home.with_address(|address| {
        let address = SocketAddrUnix::new(address.as_pathname().expect("the socket is named by a path"))?;
        let stream = UnixStream::from(rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?);
        rustix::io::fcntl_setfd(&stream, FdFlags::CLOEXEC)?;
        stream.set_nonblocking(true)?;
        rustix::net::connect(&stream, &address)?;
        Ok(stream)
    })
}

/// Whether a failure to connect proves that no daemon listens. A denial does not: a daemon started from inside an
/// agent's sandbox would be confined to it.
pub fn nobody_listens(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused)
}

/// An attempt to connect, which can be taken up again after it timed out.
pub struct Launch<'a> {
    home: &'a Home,
    started: Option<(Child, Instant)>,
}

impl<'a> Launch<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, started: None }
    }

    /// `stderr` is given to a daemon that has to be started.
    pub fn connect(
        &mut self,
        until: Instant,
        mut stderr: impl FnMut() -> io::Result<Stdio>,
    ) -> Result<UnixStream, Unreached> {
        loop {
            match connect(self.home) {
                Ok(stream) => return Ok(stream),
                Err(error) if nobody_listens(&error) => {
                    if self.needs_start()? {
                        let child = stderr().and_then(|stderr| self.spawn(stderr)).map_err(Unreached::Spawn)?;
                        self.started = Some((child, Instant::now()));
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(Unreached::Connect(error)),
            }
            if Instant::now() + POLL >= until {
                return Err(Unreached::TimedOut);
            }
            std::thread::sleep(POLL);
        }
    }

    fn needs_start(&mut self) -> Result<bool, Unreached> {
        let Some((child, since)) = &mut self.started else { return Ok(true) };
        match child.try_wait() {
            Ok(None) => Ok(false),
            Ok(Some(status)) if !status.success() => Err(Unreached::Exited(status)),
            // Waiting fails when the caller ignores SIGCHLD and the child is gone.
            Ok(Some(_)) | Err(_) => Ok(since.elapsed() >= RESTART_PAUSE),
        }
    }

    /// `regentd` detaches itself with `setsid`, which would fail if it were made a process group's leader here.
    fn spawn(&self, stderr: Stdio) -> io::Result<Child> {
        Command::new(sibling("regentd")?)
            .arg("--home")
            .arg(self.home.path())
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(stderr)
            .spawn()
    }
}
