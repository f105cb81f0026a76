//! Lines as a stream of tokens that leaves out what a formatter may change: white space, wrapping, quote style and
//! trailing commas. The language is unknown, so the rules are those that most languages share.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::quality::FixedState;

use super::text::Text;

/// Operators that mean something else with a space inside. `>>` is missing because it also closes two generics.
const OPERATORS: &[&[u8; 2]] = &[
    b"++", b"--", b"==", b"!=", b"<=", b">=", b"&&", b"||", b"->", b"=>", b"+=", b"-=", b"*=", b"/=", b"//", b"/*",
    b"*/", b"**", b"<<", b"::", b":=",
];

/// How many lines after a region may hold the bracket that makes its last comma a trailing one.
const LOOKAHEAD: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    hash: u32,
    /// Its length in bytes.
    pub size: u32,
}

#[derive(Clone, Copy, Hash)]
enum Kind {
    Code,
    String,
    TripleQuote,
    /// Keeps code that was joined onto a comment, or split off one, from looking re-wrapped.
    EndOfComment,
}

impl Token {
    fn new(kind: Kind, text: &[u8]) -> Self {
        Token { hash: FixedState::default().hash_one((kind, text)) as u32, size: text.len() as u32 }
    }
}

/// The tokens of some consecutive lines.
pub(super) struct Stream {
    first_line: usize,
    tokens: Vec<Token>,
    /// Where each line's tokens start, then where the last line's end.
    bounds: Vec<usize>,
}

impl Stream {
    pub fn of(&self, line: usize) -> &[Token] {
        self.span(line..line + 1)
    }

    pub fn span(&self, lines: Range<usize>) -> &[Token] {
        &self.tokens[self.bounds[lines.start - self.first_line]..self.bounds[lines.end - self.first_line]]
    }
}

/// Reads regions of one version, from top to bottom.
pub(super) struct Lexer<'a> {
    text: &'a Text<'a>,
    next_line: usize,
    /// The quote character of the triple-quoted string that is open at `next_line`.
    open_string: Option<u8>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a Text<'a>) -> Self {
        Lexer { text, next_line: 0, open_string: None }
    }

    /// `lines` must not start above the lines of an earlier call.
    pub fn stream(&mut self, lines: Range<usize>) -> Stream {
        self.skip_to(lines.start);
        let mut scan = Scan { open_string: self.open_string, ..Scan::default() };
        for line in lines.clone() {
            scan.line(self.text.key(line));
        }
        for line in (lines.end..self.text.len()).take(LOOKAHEAD) {
            if scan.comma.is_none_or(|(_, line)| line >= lines.len()) {
                break;
            }
            scan.line(self.text.key(line));
        }
        scan.bounds.push(scan.tokens.len());
        Stream { first_line: lines.start, tokens: scan.tokens, bounds: scan.bounds }
    }

    /// Only a line with a triple quote can change what is open, and most files have none.
    fn skip_to(&mut self, line: usize) {
        let holding = |needle| self.text.lines_with(needle, self.next_line..line);
        let quoted: BTreeSet<usize> = holding(b"\"\"\"").chain(holding(b"'''")).collect();
        let mut scan = Scan { open_string: self.open_string, ..Scan::default() };
        quoted.into_iter().for_each(|line| scan.line(self.text.key(line)));
        (self.next_line, self.open_string) = (line, scan.open_string);
    }
}

#[derive(Default)]
struct Scan {
    tokens: Vec<Token>,
    bounds: Vec<usize>,
    open_string: Option<u8>,
    in_comment: bool,
    /// The token and line of a comma that nothing but comments has followed yet.
    comma: Option<(usize, usize)>,
}

impl Scan {
    fn line(&mut self, line: &[u8]) {
        self.bounds.push(self.tokens.len());
        let mut at = 0;
        while at < line.len() {
            at = match self.open_string {
                Some(quote) => self.inside_triple_quotes(line, at, quote),
                None if line[at].is_ascii_whitespace() => at + 1,
                None => self.token(line, at),
            };
        }
        if std::mem::take(&mut self.in_comment) {
            self.tokens.push(Token::new(Kind::EndOfComment, b""));
        }
    }

    /// Reads the token at `at`, and returns where it ends.
    fn token(&mut self, line: &[u8], at: usize) -> usize {
        let rest = &line[at..];
        self.in_comment |= starts_comment(line, at);
        if !self.in_comment {
            self.settle_comma(rest[0]);
        }
        if let quote @ (b'"' | b'\'') = rest[0] {
            if rest.starts_with(&[quote; 3]) && !self.in_comment {
                self.tokens.push(Token::new(Kind::TripleQuote, b""));
                self.open_string = Some(quote);
                return at + 3;
            }
            if let Some(end) = string_end(line, at) {
                self.string(&line[at + 1..end]);
                return end + 1;
            }
            if quote == b'"' && opens_long_string(line, at) {
                self.tokens.push(Token::new(Kind::Code, rest));
                return line.len();
            }
        }
        let len = match rest {
            // A line continuation is part of the wrapping.
            [b'\\'] => return line.len(),
            [b'`', inside @ ..] => inside.find_byte(b'`').map_or(1, |end| end + 2),
            [first, ..] if is_word(*first) => rest.iter().take_while(|&&byte| is_word(byte)).count(),
            [first, second, ..] if OPERATORS.contains(&&[*first, *second]) => 2,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
        self.tokens.push(Token::new(Kind::Code, &rest[..len]));
        at + len
    }

    /// Drops the waiting comma if the next token, which starts with `next`, closes a bracket.
    fn settle_comma(&mut self, next: u8) {
        if let (Some((token, line)), b')' | b']' | b'}' | b'>') = (self.comma.take(), next) {
            self.tokens.remove(token);
            self.bounds[line + 1..].iter_mut().for_each(|bound| *bound -= 1);
        }
        if next == b',' {
            self.comma = Some((self.tokens.len(), self.bounds.len() - 1));
        }
    }

    fn inside_triple_quotes(&mut self, line: &[u8], at: usize, quote: u8) -> usize {
        let close = find_unescaped(line, at, &[quote; 3]);
        let end = close.unwrap_or(line.len());
        if end > at {
            self.string(&line[at..end]);
        }
        if close.is_some() {
            self.tokens.push(Token::new(Kind::TripleQuote, b""));
            self.open_string = None;
        }
        end + 3
    }

    /// Which quotes need a backslash follows from the quote style, so those backslashes are left out.
    fn string(&mut self, mut content: &[u8]) {
        let mut plain = Vec::new();
        while let Some(at) = content.find_byte(b'\\').filter(|at| at + 1 < content.len()) {
            let skip = usize::from(matches!(content[at + 1], b'"' | b'\''));
            plain.extend_from_slice(&content[..at]);
            plain.extend_from_slice(&content[at + skip..at + 2]);
            content = &content[at + 2..];
        }
        plain.extend_from_slice(content);
        self.tokens.push(Token::new(Kind::String, &plain));
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || matches!(byte, b'_' | b'$')
}

/// Whether a comment runs from `at` to the end of the line. `#[test]`, `this.#field` and `https://` start none.
fn starts_comment(line: &[u8], at: usize) -> bool {
    let before = at.checked_sub(1).map_or(b' ', |before| line[before]);
    match &line[at..] {
        [b'/', b'/', ..] => before != b':',
        [b'#', b'[' | b'{', ..] | [b'#', b'!', b'[', ..] => false,
        [b'#', b' ', ..] => before != b'"',
        [b'#', ..] | [b'-', b'-', b' ', ..] => before.is_ascii_whitespace(),
        _ => false,
    }
}

/// Where the string that opens at `at` closes. Apostrophes and lifetimes open none.
fn string_end(line: &[u8], at: usize) -> Option<usize> {
    if line[at] == b'"' {
        return find_unescaped(line, at + 1, b"\"");
    }
    let word_before = line[..at].iter().rev().take_while(|&&byte| is_word(byte)).count();
    let is_prefix = word_before <= 2 && line[at - word_before..at].iter().all(|byte| b"bfruBFRUL".contains(byte));
    let word_after = line[at + 1..].iter().take_while(|&&byte| is_word(byte)).count();
    let is_lifetime = matches!(line[..at], [.., b'&' | b'<']) && line.get(at + 1 + word_after) != Some(&b'\'');
    if !is_prefix || (is_lifetime && word_after > 0) {
        return None;
    }
    find_unescaped(line, at + 1, b"'").filter(|end| !line.get(end + 1).is_some_and(|&byte| is_word(byte)))
}

/// A quote without a partner on its line opens or closes a string of several lines. Code follows one that closes.
fn opens_long_string(line: &[u8], at: usize) -> bool {
    !matches!(line.get(at + 1), None | Some(b',' | b')' | b']' | b';' | b'.' | b'#'))
}

fn find_unescaped(line: &[u8], mut at: usize, needle: &[u8]) -> Option<usize> {
    while at < line.len() {
        if line[at] == needle[0] && line[at..].starts_with(needle) {
            return Some(at);
        }
        at += if line[at] == b'\\' { 2 } else { 1 };
    }
    None
}
