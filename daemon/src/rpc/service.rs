//! Running under a service manager: taking the home over from a daemon that a client started, and saying so.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use regent_protocol::Home;
use sd_notify::NotifyState;

/// Less than systemd's 90 seconds for a start, so that the reason is ours to give.
const PATIENCE: Duration = Duration::from_secs(75);
const POLL: Duration = Duration::from_millis(2);

/// Takes the lock, asking each daemon that holds it to stop: a hook may start another between two tries.
/// Exiting instead would leave the service failed, and the other daemon with nobody to restart it.
pub fn take_over(home: &Home, lock: &File) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    // Kept until its daemon has hung up, so that one that is still starting is asked only once.
    let mut asked = None;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {}
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another daemon holds it and does not stop")),
            result => return Ok(result?),
        }
        let is_waiting = |stream: &mut std::os::unix::net::UnixStream| {
            io::copy(stream, &mut io::sink()).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        };
        if !asked.as_mut().is_some_and(is_waiting) {
            asked = home.connect().ok().and_then(|mut stream| {
                stream.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"stop\"}\n").ok()?;
                stream.set_nonblocking(true).ok().map(|()| stream)
            });
        }
        std::thread::sleep(POLL);
    }
}

/// Does nothing where no manager listens, as under launchd.
pub fn tell(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!(%error, "the service manager could not be told");
    }
}
