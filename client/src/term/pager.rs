//! Handing a finished page to the user's pager.

use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Replaces this process by the pager, so that Ctrl-C there cannot end `rgt` and leave the pager fighting the shell
/// for the terminal. Returns only if there is no pager to run.
pub fn exec(text: &str) -> io::Result<()> {
    let setting = ["REGENT_PAGER", "PAGER"].iter().find_map(|name| std::env::var(name).ok());
    let Some(mut pager) = command(setting.as_deref().unwrap_or("less -FRX")) else { return Ok(()) };
    // Without these, a plain `less` shows colours and box lines as codes.
    for (name, value) in [("LESS", "FRX"), ("LESSCHARSET", "utf-8")] {
        if std::env::var_os(name).is_none() {
            pager.env(name, value);
        }
    }
    let mut input = tempfile::tempfile()?;
    input.write_all(text.as_bytes())?;
    input.rewind()?;
    Err(pager.stdin(input).exec())
}

fn command(setting: &str) -> Option<Command> {
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next()?);
    command.args(words);
    if setting.contains(|c| "|&;<>()$`\\\"'*?[#~=".contains(c)) {
        command = Command::new("/bin/sh");
        // 127 is the shell's status for a program that it did not find.
        command.arg("-c").arg(format!("{setting}\n[ $? -ne 127 ] || cat"));
    }
    Some(command)
}
