//! Finding the place where a settings text is not strict JSON, or where its `hooks` table has the wrong shape.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::agents::settings_file::position;

pub const STRICT: ParseOptions = ParseOptions {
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

#[derive(Debug)]
pub struct Flaw {
    pub line: usize,
    pub column: usize,
    pub why: String,
}

pub fn check(text: &str) -> Result<(), Flaw> {
    let flaw_at = |offset, why| {
        let (line, column) = position(text, offset);
        Flaw { line, column, why }
    };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &STRICT)
        .map_err(|error| flaw_at(error.range().start, error.kind().to_string()))?;
    // The parser above has the better messages, but lets through spaces that JSON does not have, such as U+00A0.
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| {
        let message = error.to_string();
        let why = message.rsplit_once(" at line ").map_or(message.as_str(), |(why, _)| why).to_owned();
        Flaw { line: error.line(), column: error.column().max(1), why }
    })?;
    let settings = parsed.value.expect("strict JSON has a value");
    check_shape(&settings).map_err(|(value, why)| flaw_at(value.start(), why))
}

fn check_shape<'a>(settings: &'a Value<'a>) -> Result<(), (&'a Value<'a>, String)> {
    let object = settings.as_object().ok_or((settings, "the settings must be an object".into()))?;
    let Some(table) = field(object, "hooks") else { return Ok(()) };
    for event in &table.as_object().ok_or((table, "`hooks` must be an object of events".into()))?.properties {
        let name = event.name.as_str();
        let groups = event.value.as_array().ok_or((&event.value, format!("`hooks.{name}` must be an array")))?;
        for group in &groups.elements {
            let member = |name| field(group.as_object()?, name);
            let entries = member("hooks").and_then(Value::as_array);
            let entries = entries.ok_or((group, format!("each item of `hooks.{name}` must have a `hooks` array")))?;
            if let Some(matcher) = member("matcher").filter(|matcher| matcher.as_string_lit().is_none()) {
                return Err((matcher, "`matcher` must be a string".into()));
            }
            for entry in &entries.elements {
                let kind = entry.as_object().and_then(|entry| field(entry, "type")?.as_string_lit());
                kind.ok_or((entry, "a hook must be an object with a `type`".into()))?;
            }
        }
    }
    Ok(())
}

pub fn field<'a>(object: &'a Object<'a>, name: &str) -> Option<&'a Value<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name).map(|property| &property.value)
}
