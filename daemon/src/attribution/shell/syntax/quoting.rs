//! Reads the quotes and expansions inside a word.

use super::super::print;
use super::Piece;
use super::lexer::Lexer;

/// What the text stands in, which decides where it ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    Double,
    Document,
    Braces,
    Parentheses,
}

impl Lexer<'_> {
    /// Reads text in which only `$`, backquotes and some escapes are special, and what closes it.
    pub fn pieces(&mut self, quotes: Quotes) -> Option<Vec<Piece>> {
        self.nested(|lexer| {
            let (mut pieces, mut text) = (Vec::new(), String::new());
            loop {
                let piece = match (lexer.next_char(), quotes) {
                    (None, Quotes::Document)
                    | (Some('"'), Quotes::Double)
                    | (Some('}'), Quotes::Braces)
                    | (Some(')'), Quotes::Parentheses) => break,
                    (None, _) => return None,
                    (Some('$'), _) => lexer.dollar(true)?,
                    (Some('`'), _) => lexer.backquoted(true)?,
                    (Some('"'), Quotes::Braces) => Piece::Unknown(lexer.pieces(Quotes::Double)?),
                    (Some('('), Quotes::Parentheses) => Piece::Unknown(lexer.pieces(quotes)?),
                    (Some('\\'), _) => {
                        match (lexer.next_char()?, quotes) {
                            ('\n', _) => {}
                            (c @ ('$' | '`' | '\\'), _) | (c @ '"', Quotes::Double) => text.push(c),
                            (c, _) => text.extend(['\\', c]),
                        }
                        continue;
                    }
                    (Some(c), _) => {
                        text.push(c);
                        continue;
                    }
                };
                pieces.extend([Piece::Quoted(std::mem::take(&mut text)), piece]);
            }
            pieces.push(Piece::Quoted(text));
            Some(pieces)
        })
    }

    pub fn single_quoted(&mut self) -> Option<String> {
        let (text, rest) = self.rest.split_once('\'')?;
        self.rest = rest;
        Some(text.to_owned())
    }

    /// Reads the rest of `$'…'`.
    pub fn c_quoted(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '\'' => return Some(print::unescape(&text)),
                '\\' => match self.next_char()? {
                    c @ ('\'' | '"') => text.push(c),
                    c => text.extend(['\\', c]),
                },
                c => text.push(c),
            }
        }
    }

    /// Reads what follows `((`.
    pub fn arithmetic(&mut self) -> Option<Vec<Piece>> {
        let pieces = self.pieces(Quotes::Parentheses)?;
        self.eat(")").then_some(pieces)
    }

    /// Reads what follows a `$`.
    pub fn dollar(&mut self, quoted: bool) -> Option<Piece> {
        if self.eat("((") {
            return Some(Piece::Unknown(self.arithmetic()?));
        }
        if self.eat("(") {
            return Some(Piece::Command { tokens: self.nested(|lexer| lexer.tokens(Some(")")))?, quoted });
        }
        let braced = self.eat("{");
        let name = self.variable_name();
        if !braced && name.is_empty() {
            return Some(Piece::Quoted("$".to_owned()));
        }
        let pieces = if braced { self.pieces(Quotes::Braces)? } else { Vec::new() };
        Some(match pieces.as_slice() {
            [] => Piece::Variable { name, edit: String::new(), quoted },
            [Piece::Quoted(edit)] => Piece::Variable { name, edit: edit.clone(), quoted },
            _ => Piece::Unknown(pieces),
        })
    }

    pub fn backquoted(&mut self, quoted: bool) -> Option<Piece> {
        let mut code = String::new();
        loop {
            match self.next_char()? {
                '`' => break,
                '\\' if self.rest.starts_with(['`', '$', '\\']) => code.push(self.next_char()?),
                c => code.push(c),
            }
        }
        Some(Piece::Command { tokens: self.over(&code).nested(|lexer| lexer.tokens(None))?, quoted })
    }

    fn variable_name(&mut self) -> String {
        let length = if self.rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?-$!".contains(c)) {
            1
        } else {
            self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(self.rest.len())
        };
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        name.to_owned()
    }
}
