//! Parses shell code with brush-parser's grammar, in bounded time and stack.
//!
//! The tokens come from `lexer`, not from brush-parser: its tokenizer never returns from `cat <<'' ` and garbles
//! `cat <<EOF > ${dir}/a`, and its word parser backtracks exponentially and keeps words in a global cache.

mod lexer;
mod quoting;

use std::rc::Rc;

use brush_parser::{ParserOptions, Token, ast};
pub use lexer::tokenize;

/// A part of a word that is not bare text.
#[derive(Debug)]
pub enum Piece {
    Quoted(String),
    /// `$name` or `${name…}`, where `edit` is what follows the name.
    Variable {
        name: String,
        edit: String,
        quoted: bool,
    },
    Command {
        tokens: Vec<Token>,
        quoted: bool,
    },
    /// Its value is unknown, but the pieces in it can run commands.
    Unknown(Vec<Piece>),
    /// Like `Unknown`, and can also change any counter.
    Arithmetic(Vec<Piece>),
}

/// The quoted strings, expansions and here-documents of a script. A token holds a group's number in its place.
pub type Groups = Vec<Rc<[Piece]>>;

/// The most steps that the grammar can take on `tokens`, or `None` if it might overflow the stack.
///
/// Counting every opener, nested or not, errs on the safe side without a second parser.
pub fn cost(tokens: &[Token]) -> Option<usize> {
    const MOST_OPENERS: usize = 64;
    let count = |words: &[&str]| tokens.iter().filter(|token| words.contains(&token.to_str())).count();
    if count(&["(", "{", "if", "for", "while", "until", "case", "coproc"]) > MOST_OPENERS {
        return None;
    }
    // The grammar reads the last arm of a `case` twice.
    tokens.len().checked_mul(2_usize.checked_pow(u32::try_from(count(&["case"])).ok()?)?)
}

pub fn parse(tokens: &[Token]) -> Option<ast::Program> {
    brush_parser::parse_tokens(tokens, &ParserOptions::default()).ok()
}
