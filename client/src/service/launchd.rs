//! The service as a launch agent of macOS.

use super::{Manager, Said, State, run};

const LABEL: &str = "dev.regent.regentd";

pub const MANAGER: Manager = Manager {
    name: "launchd",
    template: include_str!("dev.regent.regentd.plist"),
    file: |user| user.home_dir().join(format!("Library/LaunchAgents/{LABEL}.plist")),
    program: |path| Some(string(path)),
    argument: string,
    path_variable: string,
    reach: || run("launchctl", &["print", &domain()]),
    enable: |file| {
        unload()?;
        run("launchctl", &["enable", &target()])?;
        run("launchctl", &["bootstrap", &domain(), &file.to_string_lossy()])
    },
    start: || run("launchctl", &["kickstart", &target()]),
    disable: unload,
    forget: || Ok(String::new()),
    state,
    logs: "`launchctl print gui/$UID/dev.regent.regentd`",
};

fn string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}

fn unload() -> Said {
    match run("launchctl", &["print", &target()]) {
        Ok(_) => run("launchctl", &["bootout", &target()]),
        Err(_) => Ok(String::new()),
    }
}

fn state() -> Result<State, String> {
    let Ok(shown) = run("launchctl", &["print", &target()]) else { return (MANAGER.reach)().map(|_| State::Disabled) };
    let fact = |name: &str| shown.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "));
    Ok(match (fact("state"), fact("last exit code")) {
        (Some("running"), _) => State::Running,
        (_, None | Some("0" | "(never exited)")) => State::Stopped,
        _ => State::Failed,
    })
}
