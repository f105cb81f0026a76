//! Finds which lines start in code, and which inside a string, a comment or the like.
//!
//! It knows tokens and no grammar. Whatever it cannot be sure of makes it give up on the whole file.

mod curly;
mod managed;
mod python;
mod script;
mod shell;

use bstr::ByteSlice;

use super::Language;

const MAX_NESTING: usize = 200;

/// What is known of one line.
#[derive(Clone, Default)]
pub struct Facts {
    /// It starts between two tokens, and in no template, JSX or substitution.
    pub is_open: bool,
    pub has_code: bool,
    /// The comment that it ends with, or lies in.
    pub comment: Option<std::ops::Range<usize>>,
    /// The first line that has opened a bracket which this one closes.
    pub continues: Option<usize>,
}

/// The line, from 0, at which the text stopped making sense.
#[derive(Debug)]
pub struct Unsure(pub usize);

type Scanned<T = ()> = Result<T, Unsure>;

struct Scanner<'a> {
    language: Language,
    text: &'a [u8],
    at: usize,
    /// One for each line so far.
    lines: Vec<Facts>,
    /// How many tokens that hold code it is inside.
    nesting: usize,
    /// The brackets that are open, each with its line.
    brackets: Vec<(u8, usize)>,
}

/// One for each line, and perhaps one more. The text has no BOM.
pub fn scan(language: Language, text: &[u8]) -> Scanned<Vec<Facts>> {
    let lines = vec![Facts { is_open: true, ..Facts::default() }];
    let mut scanner = Scanner { language, text, at: 0, lines, nesting: 0, brackets: Vec::new() };
    // Languages differ on whether these end a line. And a file that starts as XML does is in none of them.
    let lone_return = text.find_iter("\r").find(|at| text.get(at + 1) != Some(&b'\n'));
    let separator = || text.find("\u{2028}").or_else(|| text.find("\u{2029}"));
    if let Some(at) = lone_return.or_else(separator).or(text.trim_ascii_start().starts_with(b"<").then_some(0)) {
        return Err(Unsure(text[..at].find_iter("\n").count()));
    }
    if scanner.sees("#!") && !scanner.sees("#![") {
        scanner.line_comment();
    }
    match language {
        Language::C | Language::Cpp | Language::Go | Language::Rust => scanner.curly()?,
        Language::CSharp => scanner.csharp()?,
        Language::Java => scanner.java()?,
        Language::Kotlin => scanner.kotlin()?,
        Language::JavaScript | Language::TypeScript => scanner.script()?,
        Language::Python => scanner.python()?,
        Language::Shell => scanner.shell()?,
        Language::Toml => scanner.toml()?,
    }
    match scanner.brackets.last() {
        Some((_, line)) => Err(Unsure(*line)),
        None if scanner.peek().is_some() => scanner.give_up(),
        None => Ok(scanner.lines),
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a [u8] {
        self.rest().lines().next().unwrap_or_default()
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn sees(&self, text: impl AsRef<[u8]>) -> bool {
        self.rest().starts_with(text.as_ref())
    }

    fn give_up<T>(&self) -> Scanned<T> {
        Err(Unsure(self.lines.len() - 1))
    }

    fn line(&mut self) -> &mut Facts {
        self.lines.last_mut().expect("there is always a line")
    }

    /// Passes bytes of a token. The lines that start among them are not open.
    fn pass(&mut self, count: usize) {
        for &byte in &self.rest()[..count.min(self.rest().len())] {
            self.at += 1;
            let line = self.line();
            (line.has_code, line.comment) = (true, None);
            self.lines.extend((byte == b'\n').then(Facts::default));
        }
    }

    fn eat(&mut self, text: impl AsRef<[u8]>) -> bool {
        let is_there = self.sees(&text);
        self.pass(if is_there { text.as_ref().len() } else { 0 });
        is_there
    }

    /// The next byte of a token that must not end here.
    fn next(&mut self) -> Scanned<u8> {
        let byte = self.peek().map_or_else(|| self.give_up(), Ok)?;
        self.pass(1);
        Ok(byte)
    }

    fn pass_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let taken = &rest[..rest.iter().take_while(|byte| belongs(**byte)).count()];
        self.pass(taken.len());
        taken
    }

    fn pass_through(&mut self, end: impl AsRef<[u8]>) -> Scanned {
        let found = self.rest().find(&end).map_or_else(|| self.give_up(), Ok)?;
        self.pass(found + end.as_ref().len());
        Ok(())
    }

    /// Passes one byte of white space between tokens, if that comes next.
    fn space(&mut self) -> bool {
        let Some(byte) = self.peek().filter(u8::is_ascii_whitespace) else { return false };
        self.at += 1;
        self.lines.extend((byte == b'\n').then(|| Facts { is_open: self.nesting == 0, ..Facts::default() }));
        true
    }

    fn comment(&mut self, length: usize) {
        let comment = Some(self.at..self.at + length);
        self.line().comment.clone_from(&comment);
        let more =
            self.rest()[..length].find_iter("\n").map(|_| Facts { comment: comment.clone(), ..Facts::default() });
        self.lines.extend(more);
        self.at += length;
    }

    fn line_comment(&mut self) {
        self.comment(self.rest_of_line().len());
    }

    /// Passes a `//` or `/*` comment, if one comes next.
    fn slash_comment(&mut self) -> Scanned<bool> {
        let (rest, mut length) = (self.rest(), 2);
        if self.sees("//") {
            length = self.rest_of_line().len();
            let is_spliced =
                |length| matches!(self.language, Language::C | Language::Cpp) && is_continued(&rest[..length]);
            while let Some(end) = rest[length..].find_byte(b'\n').filter(|_| is_spliced(length)) {
                length += end + 1;
                match rest[length..].lines().next() {
                    Some(next) if !next.trim_ascii().is_empty() => length += next.len(),
                    _ => return self.give_up(),
                }
            }
        } else if self.sees("/*") {
            let mut depth = 1;
            while depth > 0 {
                (depth, length) = match rest.get(length..length + 2) {
                    None => return self.give_up(),
                    Some(b"*/") => (depth - 1, length + 2),
                    Some(b"/*") if matches!(self.language, Language::Kotlin | Language::Rust) => {
                        (depth + 1, length + 2)
                    }
                    Some(_) => (depth, length + 1),
                };
            }
        } else {
            return Ok(false);
        }
        self.comment(length);
        Ok(true)
    }

    /// Passes what a backslash has escaped.
    fn escaped(&mut self) -> Scanned {
        if self.eat("\r\n") { Ok(()) } else { self.next().map(drop) }
    }

    /// Passes the rest of a string in which a backslash escapes.
    fn string(&mut self, quote: impl AsRef<[u8]>, spans_lines: bool) -> Scanned {
        while !self.eat(&quote) {
            if self.sees("\n") && !spans_lines {
                return self.give_up();
            } else if self.next()? == b'\\' {
                self.escaped()?;
            }
        }
        Ok(())
    }

    /// Passes one byte of punctuation, and follows the brackets.
    fn punctuation(&mut self) -> Scanned<u8> {
        let (line, byte) = (self.lines.len() - 1, self.next()?);
        if let Some(kind) = b"([{".find_byte(byte) {
            self.brackets.push((b")]}"[kind], line));
        } else if b")]}".contains(&byte) {
            let (_, opened) = self.brackets.pop().filter(|(closer, _)| *closer == byte).ok_or(Unsure(line))?;
            self.line().continues = self.line().continues.into_iter().chain([opened]).min();
        }
        Ok(byte)
    }

    /// Scans the inside of a token, which has brackets of its own.
    fn nested(&mut self, scan: impl FnOnce(&mut Self) -> Scanned) -> Scanned {
        if self.nesting == MAX_NESTING {
            return self.give_up();
        }
        let outer = std::mem::take(&mut self.brackets);
        self.nesting += 1;
        scan(self)?;
        (self.nesting, self.brackets) = (self.nesting - 1, outer);
        Ok(())
    }

    /// Whether one of these bytes comes next and ends the code inside a token.
    fn ends_nested(&self, ends: &[u8]) -> bool {
        self.nesting > 0 && self.brackets.is_empty() && self.peek().is_some_and(|byte| ends.contains(&byte))
    }
}

/// Some compilers join lines even if white space follows the backslash.
pub fn is_continued(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"\\")
}
