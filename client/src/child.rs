//! Running a program as if `rgt` were not there: it has the terminal, gets the signals, and decides how `rgt` ends.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
const TICK: Duration = Duration::from_secs(1);

/// Calls `tick` now and then until the program has ended.
pub fn run(words: &[OsString], tick: impl FnMut()) -> io::Result<ExitStatus> {
    run_command(Command::new(&words[0]).args(&words[1..]), tick)
}

pub fn run_command(command: &mut Command, mut tick: impl FnMut()) -> io::Result<ExitStatus> {
    // A signal that is ignored, as under `nohup`, would stop being so for the program if it were handled here.
    let handled = PASSED_ON.into_iter().filter(|signal| !is_ignored(*signal));
    let mut signals = SignalsInfo::<WithOrigin>::new(handled.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    let (pid, (sender, received)) = (Pid::from_child(&child), mpsc::channel());
    std::thread::spawn(move || signals.forever().try_for_each(|origin| sender.send(origin)));
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        match received.recv_timeout(TICK) {
            // The terminal sends its keys' signals to the program too. Its hang-up may reach only a session's leader.
            Ok(origin) if origin.signal == SIGCHLD || origin.process.is_none() && origin.signal != SIGHUP => {}
            // This fails only if the program has just ended, or has become another user's.
            Ok(origin) => drop(Signal::from_named_raw(origin.signal).map(|signal| kill_process(pid, signal))),
            Err(_) => tick(),
        }
    }
}

/// Notes a signal that would have ended `rgt`, so that it can clean up first.
pub struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    pub fn watch() -> Self {
        let noted = Arc::new(AtomicUsize::new(0));
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| !is_ignored(*signal)) {
            signal_hook::flag::register_usize(signal, noted.clone(), signal as usize).expect("these can be handled");
        }
        Self(noted)
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.0.load(Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
    }
}

#[allow(unsafe_code, reason = "no safe crate reads a signal's action without changing it")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A shell stops its script only if the command died of the interrupt, so an exit code would not do.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return ExitCode::from(status.code().unwrap_or(1) as u8) };
    // A core dump of `rgt` would replace the program's.
    if setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).is_ok() {
        drop(signal_hook::low_level::emulate_default_handler(signal));
    }
    ExitCode::from(128 + signal as u8)
}
