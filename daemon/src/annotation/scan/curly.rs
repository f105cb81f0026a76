//! The tokens of C, C++, Go and Rust.

use bstr::ByteSlice;

use super::{Language, Scanned, Scanner, is_word};

/// A comment's delimiter that is split over two lines, and the trigraph for a backslash.
const DISGUISES: [&str; 7] = ["/\\\n*", "/\\\n/", "*\\\n/", "/\\\r\n*", "/\\\r\n/", "*\\\r\n/", "??/"];

impl Scanner<'_> {
    pub(super) fn curly(&mut self) -> Scanned {
        let (is_c, is_rust) = (matches!(self.language, Language::C | Language::Cpp), self.language == Language::Rust);
        if let Some(at) = DISGUISES.iter().filter(|_| is_c).find_map(|disguise| self.text.find(disguise)) {
            self.pass(at);
            return self.give_up();
        }
        while let Some(byte) = self.peek() {
            match byte {
                _ if self.space() || self.slash_comment()? => {}
                b'\'' if is_rust => self.character_or_lifetime()?,
                b'"' | b'\'' => {
                    self.pass(1);
                    self.string([byte], is_rust)?;
                }
                b'`' if self.language == Language::Go => {
                    self.pass(1);
                    self.pass_through("`")?;
                }
                b'0'..=b'9' if is_c => self.number(),
                _ if is_word(byte) => self.word_or_raw_string()?,
                // The branches of an `#if` need not balance their brackets.
                _ if is_c => self.pass(1),
                _ => drop(self.punctuation()?),
            }
        }
        Ok(())
    }

    /// `1'000'000`.
    fn number(&mut self) {
        self.pass_while(is_word);
        while matches!(self.rest(), [b'\'' | b'.', next, ..] if next.is_ascii_alphanumeric()) {
            self.pass(1);
            self.pass_while(is_word);
        }
    }

    fn character_or_lifetime(&mut self) -> Scanned {
        self.pass(1);
        let (first, length) = bstr::decode_utf8(self.rest());
        if first == Some('\\') || self.rest().get(length) == Some(&b'\'') { self.string("'", false) } else { Ok(()) }
    }

    fn word_or_raw_string(&mut self) -> Scanned {
        match (self.language, self.pass_while(is_word)) {
            (Language::Rust, b"r" | b"br" | b"cr") => {
                let hashes = self.pass_while(|byte| byte == b'#');
                if self.eat("\"") { self.pass_through([b"\"", hashes].concat()) } else { Ok(()) }
            }
            (Language::C | Language::Cpp, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if self.eat("\"") => {
                let tag = self.pass_while(|byte| !b"()\\".contains(&byte) && !byte.is_ascii_whitespace());
                if self.eat("(") { self.pass_through([b")", tag, b"\""].concat()) } else { self.give_up() }
            }
            _ => Ok(()),
        }
    }
}
