//! The tokens of Java, Kotlin and C#.

use bstr::ByteSlice;

use super::{Scanned, Scanner, Unsure};

const TRIPLE: &str = "\"\"\"";

/// Java reads `\u0022` as a quote before it looks for tokens, even in a comment.
fn is_disguise(text: &[u8], at: usize) -> bool {
    let is_escaped = text[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let digits = &text[at + 1..][text[at + 1..].iter().take_while(|byte| **byte == b'u').count()..];
    let code = digits.get(..4).and_then(|digits| u8::from_str_radix(digits.to_str().ok()?, 16).ok());
    !is_escaped && code.is_some_and(|code| b"\n\r\"'*/@\\".contains(&code))
}

impl Scanner<'_> {
    pub(super) fn java(&mut self) -> Scanned {
        if let Some(at) = self.text.find_iter("\\u").find(|at| is_disguise(self.text, *at)) {
            self.pass(at);
            return self.give_up();
        }
        while let Some(byte) = self.peek() {
            match byte {
                _ if self.space() || self.slash_comment()? => {}
                b'"' if self.eat(TRIPLE) => self.string(TRIPLE, true)?,
                b'"' | b'\'' if self.eat([byte]) => self.string([byte], false)?,
                _ => drop(self.punctuation()?),
            }
        }
        Ok(())
    }

    /// In a template, it stops at the `}`.
    pub(super) fn kotlin(&mut self) -> Scanned {
        while let Some(byte) = self.peek().filter(|_| !self.ends_nested(b"}")) {
            match byte {
                _ if self.space() || self.slash_comment()? => {}
                b'"' | b'$' => self.kotlin_string()?,
                b'\'' | b'`' if self.eat([byte]) => self.string([byte], false)?,
                _ => drop(self.punctuation()?),
            }
        }
        Ok(())
    }

    /// As many dollars as stand before it start a template in it.
    fn kotlin_string(&mut self) -> Scanned {
        let opener = format!("{}{{", "$".repeat(self.pass_while(|byte| byte == b'$').len().max(1)));
        let Some(quote) = [TRIPLE, "\""].into_iter().find(|quote| self.eat(quote)) else { return Ok(()) };
        while !self.eat(quote) {
            if self.eat(&opener) {
                self.nested(Self::kotlin)?;
            }
            match self.next()? {
                b'\n' if quote != TRIPLE => return self.give_up(),
                b'\\' if quote != TRIPLE => self.escaped()?,
                _ => {}
            }
        }
        // A long string may end in quotes of its own.
        self.pass_while(|byte| byte == b'"' && quote == TRIPLE);
        Ok(())
    }

    pub(super) fn csharp(&mut self) -> Scanned {
        // This ends a line too.
        if let Some(at) = self.text.find("\u{85}") {
            self.pass(at);
            return self.give_up();
        }
        self.csharp_code()?;
        // A branch that is switched off has no tokens, so what looks like a string or a comment may end with it.
        let ends_branch = |line: &[u8]| {
            let directive = line.trim_ascii_start().strip_prefix(b"#").unwrap_or_default().trim_ascii_start();
            ["elif", "else", "endif"].iter().any(|word| directive.starts_with_str(word))
        };
        let doubt = self.text.lines().zip(&self.lines).position(|(line, facts)| !facts.is_open && ends_branch(line));
        doubt.map_or(Ok(()), |line| Err(Unsure(line)))
    }

    /// In an interpolation, it stops at the `}` or at the format.
    fn csharp_code(&mut self) -> Scanned {
        while let Some(byte) = self.peek().filter(|_| !self.ends_nested(b":}")) {
            match byte {
                _ if self.space() || self.slash_comment()? => {}
                // The name of a region may hold anything.
                b'#' => self.pass(self.rest_of_line().len()),
                b'"' | b'$' | b'@' => self.csharp_string()?,
                b'\'' if self.eat("'") => self.string("'", false)?,
                _ => drop(self.punctuation()?),
            }
        }
        Ok(())
    }

    fn csharp_string(&mut self) -> Scanned {
        let prefix = self.pass_while(|byte| b"$@".contains(&byte));
        let (dollars, is_verbatim) = (prefix.find_iter("$").count(), prefix.contains(&b'@'));
        let is_raw = !is_verbatim && self.sees(TRIPLE);
        let quote = match is_raw {
            true => self.pass_while(|byte| byte == b'"'),
            false if self.eat("\"") => &b"\""[..],
            false => return Ok(()),
        };
        loop {
            if is_verbatim && self.eat("\"\"") {
                continue;
            } else if self.eat(quote) {
                return Ok(());
            }
            match self.next()? {
                b'\n' if !is_raw && !is_verbatim => return self.give_up(),
                b'\\' if !is_raw && !is_verbatim => self.escaped()?,
                b'{' if dollars > 0 => {
                    let braces = 1 + self.pass_while(|byte| byte == b'{').len();
                    let is_hole = if is_raw { braces >= dollars } else { braces % 2 == 1 };
                    if is_hole {
                        self.nested(Self::csharp_code)?;
                        self.pass_through("}")?;
                    }
                }
                _ => {}
            }
        }
    }
}
