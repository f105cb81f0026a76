//! A process that stands for an agent's own: it runs the hooks, and can be killed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use super::Sandbox;

pub struct Process(Child);

impl Process {
    /// `hook` is the shell command that is given each payload.
    pub fn start(sandbox: &Sandbox, hook: &str) -> Self {
        let script = format!(r#"while read -r payload; do printf %s "$payload" | {hook}; echo; done"#);
        Self(sandbox.command("sh").args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn send(&mut self, payload: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{payload}").unwrap();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
