//! The login service: its file, and the manager that runs it. A user has one, for one home.

mod launchd;
mod systemd;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regent_protocol::Home;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::machine;

const MANAGER: &Manager = if cfg!(target_os = "macos") { &launchd::MANAGER } else { &systemd::MANAGER };
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// What a manager's command printed, or why it failed.
type Said = std::result::Result<String, String>;

struct Manager {
    name: &'static str,
    template: &'static str,
    file: fn(&directories::BaseDirs) -> PathBuf,
    /// Each gives a value as the file must spell it. A manager may be unable to run a program of some names.
    program: fn(&str) -> Option<String>,
    argument: fn(&str) -> String,
    path_variable: fn(&str) -> String,
    /// Succeeds if the manager runs for this user.
    reach: fn() -> Said,
    /// Has the service run from this file, now and at each login.
    enable: fn(&Path) -> Said,
    start: fn() -> Said,
    disable: fn() -> Said,
    /// Follows the file's removal.
    forget: fn() -> Said,
    state: fn() -> std::result::Result<State, String>,
    logs: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    NotInstalled,
    /// It is installed for another `REGENT_HOME`.
    OtherHome,
    /// Its file names a `regentd` that is not the one beside this `rgt`.
    OtherProgram,
    /// It will not start at login.
    Disabled,
    Running,
    Stopped,
    Failed,
    /// The manager does not answer.
    Unknown,
}

pub struct Service {
    pub file: PathBuf,
    home: String,
}

impl Service {
    pub fn of(home: &Home) -> Result<Self> {
        let home = home.path().components().collect::<PathBuf>().to_string_lossy().into_owned();
        Ok(Self { file: (MANAGER.file)(&machine::user()?), home })
    }

    pub fn manager(&self) -> &'static str {
        MANAGER.name
    }

    /// Where the manager says why the service failed.
    pub fn logs(&self) -> &'static str {
        MANAGER.logs
    }

    pub fn has_manager(&self) -> bool {
        (MANAGER.reach)().is_ok()
    }

    /// Asks the manager only if the service is this home's and this program's.
    pub fn state(&self) -> State {
        let Ok(text) = std::fs::read_to_string(&self.file) else { return State::NotInstalled };
        let program = daemon_program().ok().and_then(|program| (MANAGER.program)(&program));
        match () {
            () if !text.contains(&(MANAGER.argument)(&self.home)) => State::OtherHome,
            () if !program.is_some_and(|program| text.contains(&program)) => State::OtherProgram,
            () => (MANAGER.state)().unwrap_or(State::Unknown),
        }
    }

    /// Writes the file and starts the service, which takes over from a daemon that is running.
    pub fn install(&self) -> Result<()> {
        // A service gets none of the user's PATH, and the daemon needs git.
        let git = machine::find_program("git").and_then(|git| Some(git.parent()?.to_str()?.to_owned()));
        let git = git.filter(|folder| folder.starts_with('/') && !SYSTEM_PATH.split(':').any(|usual| usual == folder));
        let path = git.map_or(SYSTEM_PATH.into(), |folder| format!("{folder}:{SYSTEM_PATH}"));
        let text = fill(MANAGER, &daemon_program()?, &self.home, &path)?;
        (MANAGER.reach)().map_err(|why| {
            Error::new(
                format!("{} does not run for this user: {why}", MANAGER.name),
                "regent works without the service: any hook or command starts the daemon",
            )
        })?;
        machine::replace_file(&self.file, text.as_bytes()).map_err(|error| {
            Error::new(format!("cannot write {}: {error}", self.file.display()), "make its folder writable")
        })?;
        (MANAGER.enable)(&self.file).map(drop).map_err(|why| {
            Error::new(
                format!("the service is installed, and did not start: {why}"),
                format!("see {}; `rgt service uninstall` removes it", MANAGER.logs),
            )
        })
    }

    /// Stops and removes the service if it is this home's, and says whether it was.
    pub fn uninstall(&self) -> Result<bool> {
        if matches!(self.state(), State::NotInstalled | State::OtherHome) {
            return Ok(false);
        }
        // A manager that does not answer runs nothing, and with the file gone it starts nothing later.
        let is_reached = self.has_manager();
        let refused = |why| Error::new(format!("{} refused: {why}", MANAGER.name), format!("see {}", MANAGER.logs));
        if is_reached {
            (MANAGER.disable)().map_err(refused)?;
        }
        let link = self.file.with_file_name("default.target.wants").join(self.file.file_name().unwrap_or_default());
        for file in [&link, &self.file] {
            match std::fs::remove_file(file) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(Error::new(format!("cannot remove {}: {error}", file.display()), "remove it by hand"));
                }
                _ => {}
            }
        }
        if is_reached {
            (MANAGER.forget)().map_err(refused)?;
        }
        Ok(true)
    }
}

/// Has the manager start the service, if it is enabled and not running. Returns whether it did. If not, the
/// caller starts a daemon itself, and finds out what is wrong.
pub fn revive(home: &Home) -> bool {
    Service::of(home).is_ok_and(|service| matches!(service.state(), State::Stopped | State::Failed))
        && (MANAGER.start)().is_ok()
}

fn daemon_program() -> Result<String> {
    Ok(machine::beside_rgt("regentd")?.to_string_lossy().into_owned())
}

/// One pass, so that a path which looks like a placeholder stays as it is.
fn fill(manager: &Manager, program: &str, home: &str, path: &str) -> Result<String> {
    let refuse = |name: &str| {
        Error::new(format!("{} cannot use the path {name:?}", manager.name), "use a folder with a plainer name")
    };
    let is_odd = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
    if let Some(odd) = [program, home, path].iter().find(|text| text.contains(is_odd)) {
        return Err(refuse(odd));
    }
    let program = (manager.program)(program).ok_or_else(|| refuse(program))?;
    let parts = manager.template.split('@').map(|part| match part {
        "REGENTD" => program.clone(),
        "HOME" => (manager.argument)(home),
        "PATH" => (manager.path_variable)(path),
        text => text.to_owned(),
    });
    Ok(parts.collect())
}

fn run(program: &str, arguments: &[&str]) -> Said {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("{program}: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false if output.stderr.is_empty() => Err(format!("{program}: {}", output.status)),
        false => Err(text(&output.stderr)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_quotes_what_systemd_would_expand() {
        let unit = fill(&systemd::MANAGER, "/a b/100%/$x/regentd", r#"/h "q"\%h/$HOME/@PATH@"#, "/g 5%:/bin").unwrap();
        let start = r#"ExecStart="/a b/100%%/$x/regentd" --service --home "/h \"q\"\\%%h/$$HOME/@PATH@""#;
        assert!(unit.lines().any(|line| line == start), "{unit}");
        assert!(unit.contains("\nEnvironment=\"PATH=/g 5%%:/bin\"\n"));
        assert!(fill(&systemd::MANAGER, "/it's/regentd", "/h", "/bin").is_err());
        assert!(fill(&systemd::MANAGER, "/regentd", "/h\nExecStartPre=x", "/bin").is_err());
    }

    #[test]
    fn a_plist_escapes_markup() {
        let plist = fill(&launchd::MANAGER, "/a b/regentd", "/R&D/<h> 5%", "/bin").unwrap();
        for value in ["/a b/regentd", "/R&amp;D/&lt;h&gt; 5%", "/bin"] {
            assert!(plist.contains(&format!(" <string>{value}</string>\n")), "{plist}");
        }
    }
}
