//! Masks secrets in conversations and tool payloads.
//!
//! A secret is known by its format (`formats`), by what stands before it (`context`, `forms`), or because the user named
//! it. Each finder reports spans, and only those bytes are replaced.

mod colours;
mod context;
mod dotenv;
mod erase;
mod folders;
mod formats;
mod forms;
mod json;
mod names;
mod pem;
mod spans;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::LazyLock;

pub use dotenv::env_values;
pub use erase::{ERASED, Eraser, marks, spellings};
pub use folders::Folders;
use regex::bytes::{Regex, RegexBuilder};
use regex_automata::util::syntax;
use regex_automata::{Input, meta};
pub use spans::MASK_START;
use spans::Spans;

use crate::pool::Pool;

/// Replaces secrets by `[masked:KIND]`. What it has masked, it leaves alone.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    /// The project's own patterns, each with its kind.
    own: Vec<(Regex, &'static str)>,
    /// What those were made from.
    pub patterns: Vec<String>,
    pub values: Vec<String>,
}

impl Masker {
    /// `patterns` are the user's own regexes, and `values` literal secrets.
    pub fn new(patterns: &[String], values: &[String]) -> Result<Self, regex::Error> {
        let mut own = patterns.iter().map(|p| Ok((Regex::new(p)?, "pattern"))).collect::<Result<Vec<_>, _>>()?;
        let given = (patterns.to_vec(), values.to_vec());
        let mut values: Vec<&String> = values.iter().filter(|value| !value.is_empty()).collect();
        // The first alternative to match wins, and one value may start with another.
        values.sort_by_key(|value| Reverse(value.len()));
        if !values.is_empty() {
            let spellings = values.into_iter().flat_map(|value| [json::escaped(value), Some(value.clone())]);
            let literals: Vec<String> = spellings.flatten().map(|value| regex::escape(&value)).collect();
            own.push((RegexBuilder::new(&literals.join("|")).size_limit(64 << 20).build()?, "value"));
        }
        Ok(Self { own, patterns: given.0, values: given.1 })
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match masked(text.as_bytes(), |text, spans| self.find(text, spans)) {
            Some(bytes) => Cow::Owned(String::from_utf8(bytes).expect("spans cover whole characters")),
            None => Cow::Borrowed(text),
        }
    }

    /// Masks inside the string values of a JSON document or of JSONL rows, which may be broken.
    ///
    /// Valid JSON stays valid, and the ids, signatures and encoded data that agents need to resume stay intact.
    pub fn json<'a>(&self, rows: &'a [u8]) -> Cow<'a, [u8]> {
        masked(rows, |rows, spans| json::find(self, rows, spans)).map_or(Cow::Borrowed(rows), Cow::Owned)
    }

    /// Masks a file's content. Each line stays a line, with its ending.
    pub fn file<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]> {
        let find = |text: &[u8], spans: &mut Spans| {
            self.find(text, spans);
            spans.split_at_lines(text);
        };
        masked(content, find).map_or(Cow::Borrowed(content), Cow::Owned)
    }

    /// The same for an `.env` file, of which only the names of its settings are left.
    pub fn env_file<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]> {
        let mut spans = Spans::default();
        self.find(content, &mut spans);
        dotenv::find_all_but_names(content, &mut spans);
        spans.split_at_lines(content);
        spans.apply(content).map_or(Cow::Borrowed(content), Cow::Owned)
    }

    /// For bytes that may be a file, or JSON of a conversation whose signatures must stay intact.
    pub fn blob<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if json::is_document(bytes) { self.json(bytes) } else { self.file(bytes) }
    }

    fn find(&self, text: &[u8], spans: &mut Spans) {
        self.find_plain(text, spans);
        colours::find(text, spans, |plain, spans| self.find_plain(plain, spans));
    }

    fn find_plain(&self, text: &[u8], spans: &mut Spans) {
        find_built_in(text, spans);
        for (regex, kind) in &self.own {
            regex.find_iter(text).for_each(|found| spans.add(found.range(), kind));
        }
    }
}

/// One pass of one automaton finds every token and cue; the rest of the text costs nothing more.
fn find_built_in(text: &[u8], spans: &mut Spans) {
    static ANY: LazyLock<meta::Regex> = LazyLock::new(|| {
        let formats = formats::FORMATS.map(|(_, pattern, _)| pattern);
        meta::Regex::builder()
            .configure(meta::Config::new().utf8_empty(false))
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .build(&[formats.as_slice(), &context::CUES, &forms::CUES].concat().join("|"))
            .expect("the built-in patterns are valid")
    });
    // Each grows to a megabyte, and a `Regex` would keep one for each of nine threads.
    static CACHES: Pool<meta::Cache> = Pool::new(|| ANY.create_cache());
    CACHES.with(|cache| {
        let (mut at, mut handled) = (0, 0);
        while let Some(range) = ANY.search_with(cache, &Input::new(text).range(at..)).map(|found| found.range()) {
            let found = &text[range.clone()];
            if !context::is_cue(found) {
                at = formats::at_token(text, range, spans);
                continue;
            }
            if range.start >= handled {
                handled = context::at_cue(text, handled, range.clone(), spans);
            }
            // The search goes on inside a value or a URL, where a token may lie.
            at = if found.starts_with(b"://") { range.start + 3 } else { range.end };
        }
    });
}

/// `None` if there is nothing to mask.
fn masked(input: &[u8], find: impl Fn(&[u8], &mut Spans)) -> Option<Vec<u8>> {
    // A mask can give its neighbour the word boundary that it lacked, so the search is repeated until it is quiet.
    const MOST_ROUNDS: usize = 4;
    let mut output: Option<Vec<u8>> = None;
    for _ in 0..MOST_ROUNDS {
        let text = output.as_deref().unwrap_or(input);
        let mut spans = Spans::default();
        find(text, &mut spans);
        match spans.apply(text) {
            Some(next) => output = Some(next),
            None => break,
        }
    }
    output
}
