//! Parsing a settings text, and finding the place where its agent could not, or where `hooks` has the wrong shape.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};

use super::{Shape, Table};
use crate::agents::settings_file::position;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// What an agent allows in its JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Strict,
    Comments,
    /// Comments, and a comma after the last item.
    Commas,
}

#[derive(Debug)]
pub struct Flaw {
    pub line: usize,
    pub column: usize,
    pub why: String,
}

pub struct Parsed<'a> {
    pub text: &'a str,
    pub root: Value<'a>,
    /// Comments included.
    pub tokens: Vec<TokenAndRange<'a>>,
}

fn flaw_at(text: &str, offset: usize, why: String) -> Flaw {
    let (line, column) = position(text, offset);
    Flaw { line, column, why }
}

impl Table {
    pub(super) fn parse<'a>(&self, text: &'a str) -> Result<Parsed<'a>, Flaw> {
        let parsed = self.parse_syntax(text)?;
        check_shape(&parsed.root, self).map_err(|(value, why)| flaw_at(text, value.start(), why))?;
        Ok(parsed)
    }

    pub(super) fn parse_syntax<'a>(&self, text: &'a str) -> Result<Parsed<'a>, Flaw> {
        parse_json(text, if self.allows_comments { Dialect::Comments } else { Dialect::Strict })
    }
}

pub fn parse_json(text: &str, dialect: Dialect) -> Result<Parsed<'_>, Flaw> {
    let collected = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let (allow_comments, allow_trailing_commas) = (dialect != Dialect::Strict, dialect == Dialect::Commas);
    let options = ParseOptions { allow_comments, allow_trailing_commas, ..STRICT };
    let parsed = jsonc_parser::parse_to_ast(text, &collected, &options)
        .map_err(|error| flaw_at(text, error.range().start, error.kind().to_string()))?;
    let (tokens, mut bare) = (parsed.tokens.unwrap_or_default(), text.as_bytes().to_vec());
    let is_comment = |token: &&TokenAndRange| matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_));
    for comment in tokens.iter().filter(is_comment).filter(|_| allow_comments) {
        bare[comment.start()..comment.end()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    let code = Vec::from_iter(tokens.iter().filter(|token| !is_comment(token)));
    for pair in code.windows(2).filter(|_| allow_trailing_commas) {
        if pair[0].token == Token::Comma && matches!(pair[1].token, Token::CloseBrace | Token::CloseBracket) {
            bare[pair[0].start()] = b' ';
        }
    }
    // The parser above has the better messages, but lets through spaces that JSON does not have, such as U+00A0.
    serde_json::from_slice::<serde::de::IgnoredAny>(&bare).map_err(|error| {
        let message = error.to_string();
        let why = message.rsplit_once(" at line ").map_or(message.as_str(), |(why, _)| why).to_owned();
        Flaw { line: error.line(), column: error.column().max(1), why }
    })?;
    Ok(Parsed { text, root: parsed.value.expect("strict JSON has a value"), tokens })
}

fn check_shape<'a>(
    settings: &'a Value<'a>,
    Table { other_keys, shape, .. }: &Table,
) -> Result<(), (&'a Value<'a>, String)> {
    settings.as_object().ok_or((settings, "the settings must be an object".into()))?;
    let Some(table) = field(settings, "hooks") else { return Ok(()) };
    let events = &table.as_object().ok_or((table, "`hooks` must be an object of events".into()))?.properties;
    for event in events.iter().filter(|event| !other_keys.contains(&event.name.as_str())) {
        let name = event.name.as_str();
        let groups = event.value.as_array().ok_or((&event.value, format!("`hooks.{name}` must be an array")))?;
        for group in &groups.elements {
            if *shape == Shape::Flat {
                group.as_object().ok_or((group, "a hook must be an object".into()))?;
                continue;
            }
            let entries = field(group, "hooks").and_then(Value::as_array);
            let entries = entries.ok_or((group, format!("each item of `hooks.{name}` must have a `hooks` array")))?;
            if let Some(matcher) = field(group, "matcher").filter(|matcher| matcher.as_string_lit().is_none()) {
                return Err((matcher, "`matcher` must be a string".into()));
            }
            for entry in &entries.elements {
                let kind = field(entry, "type").and_then(Value::as_string_lit);
                kind.ok_or((entry, "a hook must be an object with a `type`".into()))?;
            }
        }
    }
    Ok(())
}

/// Of several properties with one name, agents read the last.
pub fn field<'a>(object: &'a Value<'a>, name: &str) -> Option<&'a Value<'a>> {
    object
        .as_object()?
        .properties
        .iter()
        .rfind(|property| property.name.as_str() == name)
        .map(|property| &property.value)
}
