//! Follows a command's redirections to the files that they open.

use brush_parser::ast::{self, IoFileRedirectKind as Kind, IoFileRedirectTarget as File, IoRedirect};

use super::state::{SMALL_STEP, Shell};
use super::target::{Reach, Target};
use super::word::ANYTHING;

/// Where one command's redirections lead.
#[derive(Default)]
pub struct Streams {
    pub input: Option<String>,
    /// The file that takes the standard output.
    pub output: Option<Target>,
    diverted: bool,
}

impl Shell {
    pub fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) {
        self.spend(SMALL_STEP);
        match redirect {
            IoRedirect::HereDocument(None | Some(0), document) => streams.input = Some(self.text(&document.doc.value)),
            IoRedirect::HereString(None | Some(0), word) => streams.input = Some(self.text(&word.value) + "\n"),
            IoRedirect::HereDocument(_, ast::IoHereDocument { doc: word, .. }) | IoRedirect::HereString(_, word) => {
                self.text(&word.value);
            }
            IoRedirect::OutputAndError(word, _) => self.open(&word.value, 1, streams),
            IoRedirect::File(descriptor, Kind::Read | Kind::DuplicateInput, file) => {
                let input = self.pipe(file);
                if descriptor.unwrap_or(0) == 0 {
                    streams.input = Some(input);
                }
            }
            IoRedirect::File(descriptor, kind, file) => {
                let descriptor = descriptor.unwrap_or(if matches!(kind, Kind::ReadAndWrite) { 0 } else { 1 });
                match file {
                    File::Filename(word) => self.open(&word.value, descriptor, streams),
                    // `>&name` is a file, where `>&2`, `>&-` and `>&$fd` are descriptors.
                    File::Duplicate(word)
                        if word.value.starts_with(|c: char| c.is_alphabetic() || "./".contains(c)) =>
                    {
                        self.open(&word.value, descriptor, streams);
                    }
                    _ => {
                        self.pipe(file);
                        self.divert(descriptor, None, streams);
                    }
                }
            }
        }
    }

    /// Runs the commands in the far end of a redirection, and gives what can be read from it.
    fn pipe(&mut self, file: &File) -> String {
        match file {
            File::ProcessSubstitution(_, inner) => return self.aside(|shell| shell.list(&inner.list, ANYTHING)),
            File::Filename(word) => {
                let path = self.text(&word.value);
                self.note_run("<", &[path], "");
            }
            File::Duplicate(word) => drop(self.text(&word.value)),
            File::Fd(_) => {}
        }
        ANYTHING.to_owned()
    }

    fn open(&mut self, token: &str, descriptor: i32, streams: &mut Streams) {
        for path in self.arguments(token) {
            let target = self.target(&path, Reach::File);
            self.divert(descriptor, target, streams);
        }
    }

    fn divert(&mut self, descriptor: i32, mut target: Option<Target>, streams: &mut Streams) {
        if descriptor == 1 {
            streams.diverted = true;
            std::mem::swap(&mut streams.output, &mut target);
        }
        self.streams(target, ANYTHING);
    }

    /// Sends `output` to its file, and gives what is left for the next command.
    pub fn close(&mut self, streams: Streams, output: String) -> String {
        self.streams(streams.output, &output);
        if streams.diverted { String::new() } else { output }
    }
}
