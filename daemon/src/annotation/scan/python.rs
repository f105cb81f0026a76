//! The tokens of Python, and of TOML, which borrows its strings.

use super::{Scanned, Scanner, is_word};

impl Scanner<'_> {
    /// In a replacement field, it stops at the `}` or at the format.
    pub(super) fn python(&mut self) -> Scanned {
        while let Some(byte) = self.peek().filter(|_| !self.ends_nested(b":}")) {
            match byte {
                _ if self.space() => {}
                b'#' => self.line_comment(),
                _ if is_word(byte) || b"\"'".contains(&byte) => {
                    let prefix = self.pass_while(is_word).to_ascii_lowercase();
                    match (self.opening_quote(), &prefix[..]) {
                        (None, _) => {}
                        (Some(quote), b"f" | b"fr" | b"rf" | b"t" | b"tr" | b"rt") => self.formatted(quote)?,
                        (Some(quote), _) => self.string(quote, quote.len() == 3)?,
                    }
                }
                _ => drop(self.punctuation()?),
            }
        }
        Ok(())
    }

    fn opening_quote(&mut self) -> Option<&'static str> {
        ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.eat(quote))
    }

    /// Since Python 3.12 a field may hold its string's own quote, comments and line breaks.
    fn formatted(&mut self, quote: &str) -> Scanned {
        while !self.eat(quote) {
            match self.next()? {
                b'\n' if quote.len() == 1 => return self.give_up(),
                b'\\' if !self.sees("{") => self.escaped()?,
                b'{' if !self.eat("{") => self.field()?,
                _ => {}
            }
        }
        Ok(())
    }

    fn field(&mut self) -> Scanned {
        self.nested(|this| {
            this.python()?;
            while !this.eat("}") {
                if this.next()? == b'{' {
                    this.field()?;
                }
            }
            Ok(())
        })
    }

    /// In an inline table, which takes no comments, it stops at the `}`.
    pub(super) fn toml(&mut self) -> Scanned {
        while let Some(byte) = self.peek().filter(|_| !self.ends_nested(b"}")) {
            match self.opening_quote() {
                Some(quote) => {
                    if byte == b'"' { self.string(quote, quote.len() == 3) } else { self.pass_through(quote) }?;
                    // A long string may end in quotes of its own.
                    self.pass_while(|next| next == byte && quote.len() == 3);
                }
                None if self.space() => {}
                None if byte == b'#' => self.line_comment(),
                None if self.eat("{") => self.nested(Self::toml).and_then(|()| self.next().map(drop))?,
                None => drop(self.punctuation()?),
            }
        }
        Ok(())
    }
}
