//! The service as a unit of systemd's user manager.

use super::{Manager, Said, State, run};

const UNIT: &str = "regent.service";

pub const MANAGER: Manager = Manager {
    name: "systemd",
    template: include_str!("regent.service"),
    file: |user| user.config_dir().join("systemd/user").join(UNIT),
    // systemd runs no program with these in its path, and expands variables only in the arguments.
    program: |path| (!path.contains(['"', '\'', '\\'])).then(|| quoted(path)),
    argument: |text| quoted(text).replace('$', "$$"),
    path_variable: |path| quoted(&format!("PATH={path}")),
    reach: || systemctl(&["show", "--property=Version"]),
    enable: |_| systemctl(&["daemon-reload"]).and_then(|_| systemctl(&["enable", UNIT])).and_then(|_| start("restart")),
    start: || start("start"),
    disable: || systemctl(&["disable", "--now", UNIT]),
    forget: || {
        clear_failure();
        systemctl(&["daemon-reload"])
    },
    state,
    logs: "`journalctl --user -u regent`",
};

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn systemctl(arguments: &[&str]) -> Said {
    run("systemctl", &[&["--user"], arguments].concat())
}

fn start(verb: &str) -> Said {
    clear_failure();
    systemctl(&[verb, UNIT])
}

/// A unit that failed too often is not started again. This fails where there is no failure to clear.
fn clear_failure() {
    drop(systemctl(&["reset-failed", UNIT]));
}

fn state() -> Result<State, String> {
    let shown = systemctl(&["show", "--property=ActiveState,SubState,UnitFileState", UNIT])?;
    let has = |fact: &str| shown.lines().any(|line| line == fact);
    Ok(match () {
        () if has("ActiveState=failed") || has("SubState=auto-restart") => State::Failed,
        () if !has("UnitFileState=enabled") => State::Disabled,
        () if has("ActiveState=active") || has("ActiveState=activating") => State::Running,
        () => State::Stopped,
    })
}
