//! Finds the workspace's lines in what test runners, compilers and crashes print. Bytes in, values out.
//!
//! `formats` turns an input into plain lines, `mentions` finds the places in them and `context` what they mean,
//! `mapping` says which file each is, with `libraries` keeping others' files out, and `weights` how near each is to a
//! failure. `failures` picks the lines that are worth searching.

mod context;
mod failures;
mod formats;
mod libraries;
mod mapping;
mod mentions;
#[cfg(test)]
mod tests;
mod weights;

pub use failures::failures;
pub use formats::plain;
pub use mapping::{Files, Placement, place};
pub use weights::weigh;

const SOURCES: &str =
    "py rs go js mjs cjs jsx ts mts cts tsx vue svelte java kt scala groovy c h cc cpp cxx hpp cs rb php swift";

/// One place that a tool printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mention {
    /// With `/` between its parts. A drive is a first folder, as in `/C:/work`.
    pub path: String,
    /// The words before a relative path, any of which may be the start of it.
    pub lead: String,
    pub line: u32,
    pub scope: Scope,
    /// The line's code, where the tool shows it.
    pub quote: Option<String>,
    pub role: Role,
    /// Frames of one stack share this.
    pub stack: usize,
    /// Whether its stack is that of an error which only passes another on.
    pub wraps: bool,
}

/// What the text around a path says of where its file is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scope {
    #[default]
    Unknown,
    /// The path is a file's name, in this package of the JVM.
    JvmPackage(String),
    /// The path is a file's name, in this Go package.
    GoPackage(String),
    /// A frame of this Go function, whose name starts with its package's import path.
    GoFunction(String),
    /// A frame of a function in this crate.
    Crate(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// A frame that the next one called, as most stacks have it.
    #[default]
    Callee,
    /// A frame that called the next one, as Python has it.
    Caller,
    /// A warning, a note, or something that a test logged.
    Remark,
}

/// Every place in the texts, in order.
pub fn read(texts: &[String]) -> Vec<Mention> {
    let mut found = Vec::new();
    for piece in texts.iter().flat_map(|text| formats::pieces(text)) {
        mentions::find(&piece, &mut found);
    }
    found
}

impl Mention {
    /// The names that its file may have.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.readings().map(|path| file_name(&path).to_owned())
    }

    /// Each path that it may stand for, the longest first.
    fn readings(&self) -> impl Iterator<Item = String> {
        let starts = self.lead.match_indices(' ').map(|(at, _)| at + 1);
        let first = (!self.lead.is_empty()).then_some(0);
        let starts = first.into_iter().chain(starts).chain(self.lead.is_empty().then_some(0));
        starts.map(|at| format!("{}{}", &self.lead[at..], self.path))
    }

    /// Whether this line of code is the one that was quoted, whatever the white space. True with no quote.
    pub fn fits(&self, code: &str) -> bool {
        let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '\u{feff}', "");
        self.quote.as_deref().is_none_or(|quote| {
            let (quote, code) = (bare(quote), bare(code));
            // rustc draws the edge of a span before the code.
            quote == code || quote.trim_start_matches(['/', '|']) == code
        })
    }

    /// Its line in the file's present `lines`, from 0: where the quote is, if that has moved.
    pub fn line_in(&self, lines: &[impl AsRef<str>]) -> Option<usize> {
        /// A shorter line, such as `return`, that is found elsewhere is no proof of a move.
        const DISTINCTIVE: usize = 12;
        let printed = self.line as usize - 1;
        if lines.get(printed).is_some_and(|code| self.fits(code.as_ref())) {
            return Some(printed);
        }
        self.quote.as_ref().filter(|quote| quote.trim().len() >= DISTINCTIVE)?;
        let mut places = (0..lines.len()).filter(|at| self.fits(lines[*at].as_ref()));
        places.next().filter(|_| places.next().is_none())
    }
}

/// Whether the path ends like code, as `example.com` does not.
pub fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| SOURCES.split(' ').any(|source| source == ending))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn pattern(regex: &str) -> regex::Regex {
    regex::Regex::new(regex).expect("the built-in patterns are valid")
}
