//! The process's stdout and stderr, and what they can show.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use super::theme::{BAD, COMMAND, DOUBT, PLAIN};
use super::{Line, Page, line, pager};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum ColorChoice {
    Auto,
    Always,
    Never,
}

pub struct Terminal {
    color: ColorChoice,
    use_pager: bool,
    /// Whether stdout is a terminal.
    pub is_interactive: bool,
}

impl Terminal {
    pub fn new(color: ColorChoice, use_pager: bool) -> Self {
        Self { color, use_pager, is_interactive: io::stdout().is_terminal() }
    }

    /// An empty page that suits stdout.
    pub fn page(&self) -> Page {
        let width = self.is_interactive.then(|| {
            let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&set| set > 0);
            set.or_else(|| terminal_size::terminal_size().map(|(width, _)| width.0.into())).unwrap_or(80)
        });
        Page::new(super::now(), width, self.colors(self.is_interactive))
    }

    pub fn print(&self, page: &Page) -> Result<()> {
        write_stdout(|out| out.write_all(page.text().as_bytes()))
    }

    /// Prints through the pager. This must be a command's last act: it does not return if a pager runs.
    pub fn browse(&self, page: &Page) -> Result<()> {
        if self.is_interactive && self.use_pager && !is_dumb() {
            // Whatever kept the pager from running, printing the page is the cure.
            drop(pager::exec(page.text()));
        }
        self.print(page)
    }

    pub fn print_json(&self, json: &str) -> Result<()> {
        self.write_json(|out| out.write_all(json.as_bytes()))
    }

    /// Prints the compact JSON that `write` produces, as one line.
    pub fn write_json(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_stdout(|out| {
            if self.is_interactive {
                let mut json = Vec::new();
                write(&mut json)?;
                out.write_all(escape_json(&String::from_utf8_lossy(&json)).as_bytes())?;
            } else {
                write(out)?;
            }
            out.write_all(b"\n")
        })
    }

    /// Prints compact JSON values, one a line, and asks for no more of them once the reader has gone.
    pub fn print_json_lines(&self, pages: impl Iterator<Item = Result<Vec<String>>>) -> Result<()> {
        let mut failure = None;
        write_stdout(|out| {
            for json in pages.map_while(|page| page.map_err(|error| failure = Some(error)).ok()).flatten() {
                writeln!(out, "{}", if self.is_interactive { escape_json(&json) } else { json })?;
            }
            Ok(())
        })?;
        failure.map_or(Ok(()), Err)
    }

    /// Exact bytes for a file or a pipe. A terminal gets them as harmless text.
    pub fn print_bytes(&self, bytes: &[u8]) -> Result<()> {
        if !self.is_interactive {
            return write_stdout(|out| out.write_all(bytes));
        }
        let mut page = self.page();
        String::from_utf8_lossy(bytes).lines().for_each(|text| page.line(Line::new(PLAIN, text)));
        self.browse(&page)
    }

    /// Before [`Self::confirm`], for what must not be done without a yes. Where the output goes makes no difference.
    pub fn require_person(&self, why: &str, cure: &str) -> Result<()> {
        let absent = || Error::usage(format!("{why}, and there is no terminal to ask on"), cure);
        io::stdin().is_terminal().then_some(()).ok_or_else(absent)
    }

    /// Whether a person is there to answer a question that has a default.
    pub fn can_ask(&self) -> bool {
        self.is_interactive && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks for yes or no. Enter alone means `usual`, and the end of the input means no.
    pub fn confirm(&self, question: &str, usual: bool) -> bool {
        let answer = self.ask(&format!("{question} {}", if usual { "[Y/n]" } else { "[y/N]" }));
        answer.is_some_and(|answer| match answer.to_lowercase().as_str() {
            "" => usual,
            answer => matches!(answer, "y" | "yes"),
        })
    }

    /// Asks for one line. None at the end of the input.
    pub fn ask(&self, question: &str) -> Option<String> {
        let (mut text, mut answer) = (String::new(), String::new());
        Line::new(PLAIN, question).plain(" ").write(&mut text, false);
        let asked = io::stderr().write_all(text.as_bytes()).and_then(|()| io::stdin().read_line(&mut answer));
        asked.is_ok_and(|read| read > 0).then(|| answer.trim().to_owned())
    }

    /// Prints to stderr what goes with a question, so that stdout holds the result alone.
    pub fn print_aside(&self, page: &Page) {
        // A broken stderr leaves nowhere to say so.
        drop(io::stderr().write_all(page.text().as_bytes()));
    }

    pub fn warn(&self, warning: &str) {
        self.write_stderr([Line::new(DOUBT.bold(), "warning: ").plain(warning)]);
    }

    pub fn report(&self, error: &Error) {
        let labelled = |label: Line, text: &str| {
            let mut label = Some(label);
            text.lines().map(|text| label.take().unwrap_or(Line::new(PLAIN, "  ")).plain(text)).collect::<Vec<_>>()
        };
        let cause = labelled(Line::new(BAD.bold(), "error: "), &error.cause);
        self.write_stderr(cause.into_iter().chain(labelled(Line::new(COMMAND.bold(), "hint: "), &error.cure)));
    }

    fn write_stderr(&self, lines: impl IntoIterator<Item = Line>) {
        let (mut text, color) = (String::new(), self.colors(io::stderr().is_terminal()));
        for line in lines {
            line.write(&mut text, color);
            text.push('\n');
        }
        // A broken stderr leaves nowhere to say so.
        drop(io::stderr().write_all(text.as_bytes()));
    }

    fn colors(&self, is_terminal: bool) -> bool {
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => is_terminal && !is_dumb() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty()),
        }
    }
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|term| term == "dumb")
}

/// A reader that has seen enough and closed the pipe is no error.
fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}"), "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// JSON lets some active characters stand as they are. As escapes they mean the same, and do nothing.
fn escape_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if line::is_active(c) {
            safe.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_for_a_terminal_keeps_its_value() {
        let text = "é\u{9b}2J\u{202e}\u{e0041}\x1b";
        let json = super::escape_json(&serde_json::to_string(text).unwrap());
        assert_eq!(json, r#""é\u009b2J\u202e\udb40\udc41\u001b""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
