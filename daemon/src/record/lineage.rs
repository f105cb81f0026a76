//! The processes behind a hook, and whether one of them still runs. Only Linux tells.

use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

/// An id, and when it started in the kernel's own units: an id alone is used again.
pub type Process = (u32, u64);

/// The hook, a shell or two, a wrapper, and the agent.
const GENERATIONS: usize = 6;

/// A `/proc` of another pid namespace gives the ids to other processes.
static IS_READABLE: LazyLock<bool> = LazyLock::new(|| {
    std::fs::read_link("/proc/self").is_ok_and(|own| own.as_os_str() == std::process::id().to_string().as_str())
});

#[derive(Debug, PartialEq)]
struct Stat {
    is_dead: bool,
    parent: u32,
    started: u64,
}

/// A process and its nearest ancestors, without the first process, which adopts every orphan.
pub fn of(mut pid: u32) -> Vec<Process> {
    let mut lineage = Vec::new();
    while *IS_READABLE
        && pid > 1
        && lineage.len() < GENERATIONS
        && let Some(stat) = read(pid)
    {
        lineage.push((pid, stat.started));
        pid = stat.parent;
    }
    lineage
}

/// One system call. It misses a process that nobody has reaped, and an id that is in use again.
pub fn has_vanished((pid, _): Process) -> bool {
    i32::try_from(pid).ok().and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

/// A process that cannot be looked at is not taken for gone.
pub fn is_gone(process: Process) -> bool {
    has_vanished(process)
        || *IS_READABLE && read(process.0).is_some_and(|stat| stat.is_dead || stat.started != process.1)
}

fn read(pid: u32) -> Option<Stat> {
    parse(&String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/stat")).ok()?))
}

/// The second field is the program's name, which may hold anything.
fn parse(stat: &str) -> Option<Stat> {
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let is_dead = matches!(fields.next()?, "Z" | "X");
    Some(Stat { is_dead, parent: fields.next()?.parse().ok()?, started: fields.nth(17)?.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let stat = "7 (a) Z 9 (b) S 42 7 7 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 1 0 12345 1 1";
        assert_eq!(parse(stat), Some(Stat { is_dead: false, parent: 42, started: 12345 }));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_id_that_is_in_use_again_is_another_process() {
        let (pid, started) = of(std::process::id())[0];
        assert!(!is_gone((pid, started)) && is_gone((pid, started + 1)));
    }
}
