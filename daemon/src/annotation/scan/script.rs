//! The tokens of JavaScript and TypeScript, with templates and JSX.

use bstr::ByteSlice;

use super::{Language, Scanned, Scanner, is_word};

/// The words after which an expression starts.
const LEADERS: &str = "await case default delete do else in instanceof new of return throw typeof void yield";
/// Those whose parentheses are followed by a statement.
const HEADS: &str = "for if while with";

/// What the last token says of a `/` or a `<` after it.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Expression,
    Operator,
    /// After a `}`, which may end a block or a value.
    Either,
}

fn is_name(byte: u8) -> bool {
    is_word(byte) || b"$#".contains(&byte)
}

fn is_among(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|known| known.as_bytes() == word)
}

impl Scanner<'_> {
    /// Inside a template or JSX, it stops at the `}`.
    pub(super) fn script(&mut self) -> Scanned {
        let (mut next, mut last, mut heads) = (Next::Expression, &b""[..], Vec::new());
        while let Some(byte) = self.peek().filter(|_| !self.ends_nested(b"}")) {
            if self.space() || self.slash_comment()? {
                continue;
            }
            let (start, is_first) = (self.at, !self.line().has_code);
            next = match byte {
                b'"' | b'\'' => self.next().and_then(|_| self.string([byte], false)).map(|()| Next::Operator)?,
                b'`' => self.template().map(|()| Next::Operator)?,
                _ if is_name(byte) => {
                    let word = self.pass_while(is_name);
                    if last == b"." {
                        (next, last) = (Next::Operator, b"");
                        continue;
                    }
                    if is_among(LEADERS, word) { Next::Expression } else { Next::Operator }
                }
                b'/' if next == Next::Expression => self.pattern().map(|()| Next::Operator)?,
                b'/' if next == Next::Either && self.rest_of_line()[1..].contains(&b'/') => return self.give_up(),
                b'<' if self.sees("<!--") => return self.give_up(),
                b'<' if next != Next::Operator && self.starts_element() => {
                    self.nested(Self::element).map(|()| Next::Operator)?
                }
                _ if self.eat("<<") || self.eat("...") => Next::Expression,
                _ if self.eat("++") || self.eat("--") => next,
                // After a value it is TypeScript's assertion, or the start of `!=`.
                b'!' if !is_first && self.eat("!") => next,
                _ => match self.punctuation()? {
                    b'(' => {
                        heads.push(is_among(HEADS, last));
                        Next::Expression
                    }
                    b')' if heads.pop() == Some(false) => Next::Operator,
                    b']' => Next::Operator,
                    b'}' => Next::Either,
                    _ => Next::Expression,
                },
            };
            last = &self.text[start..self.at];
        }
        Ok(())
    }

    fn pattern(&mut self) -> Scanned {
        let mut is_in_class = false;
        self.pass(1);
        while !self.sees("\n") {
            match self.next()? {
                b'\\' => self.pass(1),
                byte @ (b'[' | b']') => is_in_class = byte == b'[',
                b'/' if !is_in_class => return Ok(()),
                _ => {}
            }
        }
        self.give_up()
    }

    /// Passes code, and the `}` after it.
    fn embedded(&mut self) -> Scanned {
        self.nested(Self::script)?;
        self.next().map(drop)
    }

    fn template(&mut self) -> Scanned {
        self.pass(1);
        loop {
            match self.next()? {
                b'`' => return Ok(()),
                b'\\' => self.escaped()?,
                b'$' if self.eat("{") => self.embedded()?,
                _ => {}
            }
        }
    }

    /// `<T,>` and `<T extends U>` start a generic function.
    fn starts_element(&self) -> bool {
        let rest = self.rest()[1..].trim_ascii_start();
        let (name, after) = rest.split_at(rest.iter().take_while(|byte| is_name(**byte)).count());
        let is_generic = [",", "extends ", "="].iter().any(|sign| after.trim_ascii_start().starts_with_str(sign));
        self.language == Language::JavaScript && if name.is_empty() { after.starts_with(b">") } else { !is_generic }
    }

    fn element(&mut self) -> Scanned {
        self.pass(1);
        // The type arguments of a component are in angle brackets too.
        let mut angles = 1;
        while angles > 0 {
            if self.slash_comment()? {
                continue;
            }
            match self.next()? {
                b'/' if self.eat(">") => return Ok(()),
                b'<' => angles += 1,
                b'>' => angles -= 1,
                b'{' => self.embedded()?,
                quote @ (b'"' | b'\'') => self.pass_through([quote])?,
                _ => {}
            }
        }
        while !self.eat("</") {
            match self.peek() {
                Some(b'<') => self.nested(Self::element)?,
                // No text of JSX has these, so it was something else.
                Some(b'>' | b'}') => return self.give_up(),
                _ if self.next()? == b'{' => self.embedded()?,
                _ => {}
            }
        }
        self.pass_through(">")
    }
}
