//! Cuts shell code into tokens in one pass.
//!
//! The constructs on which the grammar backtracks (`((…))`, `[[…]]`, subscripts) write no file, and reach it as
//! plain words.

use std::rc::Rc;

use brush_parser::{SourcePosition, SourceSpan, Token};

use super::super::word::{CLASS, GROUP, listed};
use super::quoting::Quotes;
use super::{Groups, Piece};

const DEEPEST: usize = 24;
const MOST_TOKENS: usize = 50_000;
/// Longer operators come before their prefixes.
const OPERATORS: [&str; 24] = [
    "\n", ";;&", "<<<", "<<-", "&>>", "&&", "||", ";;", ";&", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", ";", "&",
    "|", "<", ">", "(", ")",
];
const BEFORE_A_COMMAND: &str = "if then elif else while until do { ! time";

pub struct Lexer<'a> {
    pub rest: &'a str,
    groups: &'a mut Groups,
    depth: usize,
}

/// One script or command substitution, as far as it has been read.
#[derive(Default)]
struct Line {
    tokens: Vec<Token>,
    open: Vec<Open>,
    documents: Vec<Document>,
    in_arguments: bool,
    in_test: bool,
}

#[derive(PartialEq)]
enum Open {
    Parenthesis,
    Case,
}

/// A here-document whose body starts at the next line.
struct Document {
    tag: String,
    strips_tabs: bool,
    expands: bool,
    group: usize,
}

/// `None` if a quote or a substitution is left open, or there is too much of it.
pub fn tokenize(code: &str, groups: &mut Groups) -> Option<Vec<Token>> {
    Lexer { rest: code, groups, depth: 0 }.tokens(None)
}

impl Lexer<'_> {
    /// Reads tokens up to the unmatched operator `end`, or else all that are left.
    pub fn tokens(&mut self, end: Option<&str>) -> Option<Vec<Token>> {
        // The grammar looks at positions only to tell `2>a` from `2 >a`.
        let touching = SourceSpan::default();
        let apart = SourceSpan { end: SourcePosition { index: 1, line: 1, column: 2 }.into(), ..touching.clone() };
        let word = |text: String| Token::Word(text, apart.clone());
        let operator = |text: &str| Token::Operator(text.to_owned(), touching.clone());
        let mut line = Line::default();
        while line.tokens.len() < MOST_TOKENS {
            self.skip_blanks();
            if self.rest.is_empty() {
                return (end.is_none() && !line.in_test).then_some(line.tokens);
            }
            if !line.in_test && self.eat("((") {
                let pieces = vec![Piece::Arithmetic(self.arithmetic()?)];
                let head: &[&str] = if line.follows("for") { &["_", "in"] } else { &[":"] };
                line.tokens.extend(head.iter().map(|text| word((*text).to_owned())));
                line.tokens.push(word(self.group(pieces)));
                if head.len() > 1 && self.rest.trim_start_matches(' ').starts_with("do") {
                    line.tokens.push(operator(";"));
                }
            } else if let Some(found) = OPERATORS.into_iter().find(|found| self.eat(found)) {
                match found {
                    _ if line.in_test => continue,
                    _ if line.open.is_empty() && end == Some(found) => return Some(line.tokens),
                    "(" if line.follows("(") => line.tokens.push(operator("\n")),
                    "\n" => std::mem::take(&mut line.documents).iter().try_for_each(|document| self.body(document))?,
                    _ => {}
                }
                line.note_operator(found);
                line.tokens.push(operator(found));
                if matches!(found, "<<" | "<<-") {
                    let document = self.document(found == "<<-")?;
                    line.tokens.extend(["EOF".to_owned(), reference(document.group), "EOF".to_owned()].map(word));
                    line.documents.push(document);
                }
            } else {
                let text = line.note_word(self.word()?);
                let is_descriptor = text.len() < 4 && self.rest.starts_with(['<', '>']);
                line.tokens.push(if is_descriptor { Token::Word(text, touching.clone()) } else { word(text) });
            }
        }
        None
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// Every recursion of the lexer passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let value = if self.depth > DEEPEST { None } else { read(self) };
        self.depth -= 1;
        value
    }

    /// A lexer for text that was cut out of this one's.
    pub fn over<'b>(&'b mut self, text: &'b str) -> Lexer<'b> {
        Lexer { rest: text, groups: self.groups, depth: self.depth }
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn word(&mut self) -> Option<String> {
        let mut text = String::new();
        while !self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')']) {
            let pieces = match self.next_char() {
                None => break,
                Some('\\') if self.eat("\n") => continue,
                Some('\\') => vec![Piece::Quoted(self.next_char()?.into())],
                Some('\'') => vec![Piece::Quoted(self.single_quoted()?)],
                Some('"') => self.pieces(Quotes::Double)?,
                Some('$') if self.eat("'") => vec![Piece::Quoted(self.c_quoted()?)],
                Some('$') if self.eat("\"") => self.pieces(Quotes::Double)?,
                Some('$') => vec![self.dollar(false)?],
                Some('`') => vec![self.backquoted(false)?],
                Some(c) => {
                    text.push(if c == '[' { CLASS } else { c });
                    continue;
                }
            };
            text += &self.group(pieces);
        }
        Some(text)
    }

    fn group(&mut self, pieces: Vec<Piece>) -> String {
        self.groups.push(pieces.into());
        reference(self.groups.len() - 1)
    }

    fn document(&mut self, strips_tabs: bool) -> Option<Document> {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        self.skip_blanks();
        let start = self.rest;
        self.word().filter(|tag| !tag.is_empty())?;
        let tag = &start[..start.len() - self.rest.len()];
        self.groups.push(Rc::new([]));
        let group = self.groups.len() - 1;
        Some(Document { tag: tag.replace(QUOTES, ""), strips_tabs, expands: !tag.contains(QUOTES), group })
    }

    fn body(&mut self, document: &Document) -> Option<()> {
        let mut body = String::new();
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line == document.tag {
                break;
            }
            body.extend([line, "\n"]);
        }
        let pieces =
            if document.expands { self.over(&body).pieces(Quotes::Document)? } else { vec![Piece::Quoted(body)] };
        self.groups[document.group] = pieces.into();
        Some(())
    }
}

impl Line {
    fn follows(&self, text: &str) -> bool {
        self.tokens.last().is_some_and(|token| token.to_str() == text)
    }

    fn note_operator(&mut self, operator: &str) {
        self.in_arguments = operator.contains(['<', '>']);
        if operator == "(" {
            self.open.push(Open::Parenthesis);
        } else if operator == ")" {
            self.open.pop_if(|open| *open == Open::Parenthesis);
        }
    }

    fn note_word(&mut self, text: String) -> String {
        let is_command = !self.in_arguments;
        self.in_arguments |= !listed(BEFORE_A_COMMAND, &text);
        match text.as_str() {
            "case" if is_command => self.open.push(Open::Case),
            "esac" if is_command => drop(self.open.pop_if(|open| *open == Open::Case)),
            "]]" => self.in_test = false,
            _ if is_command && text.chars().eq([CLASS, CLASS]) => {
                self.in_test = true;
                return "[".to_owned();
            }
            _ => {}
        }
        text
    }
}

fn reference(group: usize) -> String {
    format!("{GROUP}{group}{GROUP}")
}
