//! The tokens of sh and bash. All that is in parentheses or in `[[ ]]` counts as one token.

use bstr::ByteSlice;

use super::{Facts, Scanned, Scanner};

/// The words after which a command starts.
const LEADERS: [&[u8]; 10] = [b"!", b"{", b"do", b"elif", b"else", b"if", b"then", b"time", b"until", b"while"];

struct HereDocument {
    end: Vec<u8>,
    strips_tabs: bool,
    is_quoted: bool,
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b";&|()<>".contains(&byte)
}

impl<'a> Scanner<'a> {
    /// In parentheses, it stops at the `)`.
    pub(super) fn shell(&mut self) -> Scanned {
        let (mut documents, mut cases, mut is_command, mut is_test) = (Vec::new(), 0, true, false);
        while let Some(byte) = self.peek().filter(|_| cases > 0 || !self.ends_nested(b")")) {
            match byte {
                b'\n' => {
                    self.space();
                    documents.drain(..).try_for_each(|document| self.here_document(document))?;
                    self.line().is_open &= !is_test;
                    is_command = true;
                }
                _ if self.space() || self.eat("\\\n") || self.eat("<<<") => {}
                b'#' => self.line_comment(),
                b'<' if self.eat("<<") => {
                    let strips_tabs = self.eat("-");
                    self.pass_while(|byte| b" \t".contains(&byte));
                    let word = self.word()?;
                    let end = Vec::from_iter(word.iter().copied().filter(|byte| !b"\"'\\".contains(byte)));
                    documents.push(HereDocument { is_quoted: end.len() < word.len(), end, strips_tabs });
                }
                b'(' if self.eat("(") => {
                    self.parentheses()?;
                    is_command = true;
                }
                _ if ends_word(byte) => is_command = !b"<>".contains(&self.next()?),
                _ => {
                    let (is_unindented, word) = (self.at == 0 || self.text[self.at - 1] == b'\n', self.word()?);
                    match word {
                        b"case" if is_command => cases += 1,
                        b"esac" if is_command && cases > 0 => cases -= 1,
                        b"[[" => is_test = true,
                        b"]]" => is_test = false,
                        // What follows the script's end may be an archive, or a program in another language.
                        b"exit" | b"exec" if is_unindented && self.nesting == 0 && !self.redirects() => {
                            self.pass(self.rest().len());
                            return Ok(());
                        }
                        _ => {}
                    }
                    is_command &= LEADERS.contains(&word);
                }
            }
        }
        if documents.is_empty() { Ok(()) } else { self.give_up() }
    }

    fn redirects(&self) -> bool {
        let rest = self.rest_of_line().trim_start_with(|c| c == ' ' || c == '&' || c.is_ascii_digit());
        rest.starts_with(b">") || rest.starts_with(b"<")
    }

    fn word(&mut self) -> Scanned<&'a [u8]> {
        let start = self.at;
        while let Some(byte) = self.peek() {
            let is_pattern =
                byte == b'(' && self.text[start..self.at].last().is_some_and(|last| b"?*+@!=".contains(last));
            match byte {
                _ if is_pattern && self.eat("(") => self.parentheses()?,
                _ if ends_word(byte) => break,
                _ => self.part(false)?,
            }
        }
        Ok(&self.text[start..self.at])
    }

    /// One byte, or one quoted or substituted part of a word.
    fn part(&mut self, is_quoted: bool) -> Scanned {
        match self.next()? {
            b'\\' => self.next().map(drop),
            b'\'' if !is_quoted => self.pass_through("'"),
            b'"' => self.parts_through("\"", true),
            b'`' => self.string("`", true),
            b'$' if self.eat("$") => Ok(()),
            b'$' if !is_quoted && self.eat("'") => self.string("'", true),
            b'$' if self.eat("(") => self.parentheses(),
            b'$' if self.eat("[") => self.parts_through("]", false),
            b'$' if self.eat("{") => {
                let (line, start) = (self.lines.len(), self.at);
                self.parts_through("}", false)?;
                // Shells differ on whether an apostrophe quotes here.
                let is_doubtful = is_quoted && self.lines.len() > line && self.text[start..self.at].contains(&b'\'');
                if is_doubtful { self.give_up() } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    fn parts_through(&mut self, end: &str, is_quoted: bool) -> Scanned {
        self.nested(|this| {
            while !this.eat(end) {
                this.part(is_quoted)?;
            }
            Ok(())
        })
    }

    /// Passes commands or arithmetic, and the `)` after them.
    fn parentheses(&mut self) -> Scanned {
        if !self.sees("(") {
            return self.nested(Self::shell).and_then(|()| self.next().map(drop));
        }
        self.nested(|this| {
            let mut depth = 1;
            while depth > 0 {
                depth += i32::from(this.sees("(")) - i32::from(this.sees(")"));
                this.part(false)?;
            }
            Ok(())
        })
    }

    fn here_document(&mut self, HereDocument { end, strips_tabs, is_quoted }: HereDocument) -> Scanned {
        let (mut is_joined, first) = (false, self.lines.len() - 1);
        while self.peek().is_some() {
            let line = self.rest_of_line();
            *self.line() = Facts::default();
            self.pass(line.len());
            self.eat("\r");
            self.space();
            if !is_joined && line.trim_start_with(|c| strips_tabs && c == '\t') == end {
                return Ok(());
            }
            is_joined = !is_quoted && line.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
        }
        Err(super::Unsure(first))
    }
}
