//! Opening a link in the person's browser.

use std::env;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::machine;

/// `$BROWSER`, or else the desktop's opener. With no desktop, `xdg-open` would start a text browser in the terminal.
pub fn find() -> Option<Vec<String>> {
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_installed = |program: &str| machine::find_program(program).is_some();
    let chosen = env::var("BROWSER").unwrap_or_default();
    let words = |command: &str| if is_installed(command) { Some(vec![command.into()]) } else { shlex::split(command) };
    let chosen = chosen.split(':').filter_map(words).find(|words| words.first().is_some_and(|name| is_installed(name)));
    let openers = [
        ("open", cfg!(target_os = "macos")),
        ("wslview", is_set("WSL_DISTRO_NAME")),
        ("xdg-open", is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")),
    ];
    let opener = openers.into_iter().find(|(name, fits)| *fits && is_installed(name));
    chosen.or(opener.map(|(name, _)| vec![name.into()]))
}

/// The browser gets a process group of its own, so that Ctrl-C on the server leaves it open.
pub fn open(words: &[String], url: &str) -> io::Result<()> {
    let mut command = Command::new(&words[0]);
    command.args(words[1..].iter().map(|word| word.replace("%s", url)));
    command.args(words.iter().all(|word| !word.contains("%s")).then_some(url));
    let mut browser =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
    std::thread::spawn(move || browser.wait());
    Ok(())
}
