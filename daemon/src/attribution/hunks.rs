//! Edits that find their place in a file by the lines around them.

use std::borrow::Cow;

use super::declared::{Expected, uses_crlf};
use super::lines;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hunk {
    /// Lines that come before it, in this order: its class and its function, say.
    pub anchors: Vec<String>,
    /// Without their endings.
    pub lines: Vec<(Sign, String)>,
    pub ends_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

/// Where the programs that apply hunks differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Context stays as the file has it, and a hunk with no old lines goes at the file's end.
    Usual,
    /// Context that matched loosely is written as the hunk has it.
    RewritesContext,
    /// A hunk with no old lines goes after its anchor.
    InsertsAtAnchor,
}

impl Hunk {
    /// The text that it finds and the text that it leaves.
    pub fn sides(&self) -> (String, String) {
        let side = |other| without(&self.lines, other).flat_map(|line| [line, "\n"]).collect();
        (side(Sign::Added), side(Sign::Removed))
    }

    /// Where it starts, and those of its lines that count.
    fn place(&self, file: &[Cow<[u8]>], mut from: usize, dialect: Dialect) -> Option<(usize, &[(Sign, String)])> {
        for anchor in &self.anchors {
            from = seek(file, &[anchor], from)? + 1;
        }
        // A blank line at its end may only have parted it from the next hunk.
        let shorter = self.lines.split_last().filter(|((sign, text), _)| *sign != Sign::Added && text.is_empty());
        [&self.lines[..]].into_iter().chain(shorter.map(|(_, rest)| rest)).find_map(|lines| {
            let old: Vec<&str> = without(lines, Sign::Added).collect();
            let start = match old.len() {
                0 if dialect == Dialect::InsertsAtAnchor && !self.ends_file => from,
                0 => file.len(),
                count if self.ends_file => {
                    seek(file, &old, file.len().checked_sub(count)?).or_else(|| seek(file, &old, from))?
                }
                _ => seek(file, &old, from)?,
            };
            Some((start, lines))
        })
    }
}

fn without(lines: &[(Sign, String)], sign: Sign) -> impl Iterator<Item = &str> {
    lines.iter().filter(move |line| line.0 != sign).map(|(_, text)| text.as_str())
}

/// None if a hunk has no place in `old`. With no hunks the file stays as it is, as in a plain rename.
pub fn apply(old: &[u8], hunks: &[Hunk], dialect: Dialect) -> Option<Expected> {
    if hunks.is_empty() {
        return Some(Expected { content: old.to_vec(), head: lines::count(old), tail: 0 });
    }
    let ending: &[u8] = if uses_crlf(old) { b"\r\n" } else { b"\n" };
    let mut file: Vec<Cow<[u8]>> = lines::split(old).into_iter().map(Cow::from).collect();
    if let Some(last) = file.last_mut().filter(|last| !last.ends_with(b"\n")) {
        last.to_mut().extend(ending);
    }
    let (mut cursor, mut head, mut tail) = (0, usize::MAX, usize::MAX);
    for hunk in hunks {
        // A patch that names a file twice starts from its top again.
        let (start, lines) = hunk.place(&file, cursor, dialect).or_else(|| hunk.place(&file, 0, dialect))?;
        let (mut end, mut new) = (start, Vec::new());
        for (sign, text) in lines {
            match sign {
                Sign::Removed => {}
                Sign::Context if dialect != Dialect::RewritesContext => new.push(file[end].clone()),
                _ => new.push([text.as_bytes(), ending].concat().into()),
            }
            end += usize::from(*sign != Sign::Added);
        }
        let is_context = |line: &&(Sign, String)| line.0 == Sign::Context;
        head = head.min(start + lines.iter().take_while(is_context).count());
        tail = tail.min(file.len() - end + lines.iter().rev().take_while(is_context).count());
        if end > start {
            cursor = start + new.len();
        }
        file.splice(start..end, new);
    }
    Some(Expected { content: file.concat(), head, tail })
}

/// The first place from `from` on that has these lines. A closer likeness anywhere goes before a looser one.
fn seek(file: &[Cow<[u8]>], wanted: &[&str], from: usize) -> Option<usize> {
    let likenesses: [fn(&[u8], &str) -> bool; 4] = [
        |line, text| line.strip_prefix(text.as_bytes()).is_some_and(|rest| matches!(rest, b"\n" | b"\r\n")),
        |line, text| line.trim_ascii_end() == text.trim_ascii_end().as_bytes(),
        |line, text| lines::key(line) == lines::key(text.as_bytes()),
        |line, text| plain(&String::from_utf8_lossy(line)).eq(plain(text)),
    ];
    let rest = file.get(from..)?;
    let find = |alike: fn(&[u8], &str) -> bool| {
        rest.windows(wanted.len()).position(|lines| lines.iter().zip(wanted).all(|(line, text)| alike(line, text)))
    };
    likenesses.into_iter().find_map(find).map(|at| from + at)
}

/// With typographic dashes, quotes and spaces as their ASCII forms.
fn plain(text: &str) -> impl Iterator<Item = char> {
    text.trim().chars().map(|c| match c {
        '‐'..='―' | '−' => '-',
        '‘'..='‛' => '\'',
        '“'..='‟' => '"',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    })
}
