//! JSON as agents really write it.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::BadPayload;
use crate::model::Time;

/// Parses, mending what JavaScript programs emit and strict parsers refuse: a leading BOM, a string that was cut
/// in the middle of a surrogate pair, and raw control characters in strings.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|error| match error.is_syntax() {
        true => serde_json::from_str(&mend(&String::from_utf8_lossy(bytes))),
        false => Err(error),
    })
}

/// What a hook was given.
pub fn payload<T: DeserializeOwned>(text: &str) -> Result<T, BadPayload> {
    parse(text.as_bytes()).map_err(|error| BadPayload::Broken(error.to_string()))
}

/// A row's `timestamp`, whatever its other fields hold.
pub fn timestamp(row: &[u8]) -> Option<Time> {
    #[derive(Deserialize)]
    struct Dated {
        timestamp: Timestamp,
    }
    parse::<Dated>(row).ok().map(|dated| dated.timestamp.into())
}

/// A number of tokens. One that cannot be read is absent, and never costs the row that it is in.
#[derive(Clone, Copy, Default)]
pub struct Count(pub Option<u64>);

impl Count {
    pub fn of(value: &Value) -> Self {
        let whole = || value.as_f64().filter(|count| count.fract() == 0.0 && (0.0..u64::MAX as f64).contains(count));
        Self(value.as_u64().or_else(|| whole().map(|count| count as u64)))
    }

    pub fn or_zero(self) -> u64 {
        self.0.unwrap_or(0)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self::of(&value))
    }
}

/// The rows, one a line.
pub fn lines(rows: impl IntoIterator<Item = Value>) -> Vec<u8> {
    rows.into_iter().flat_map(|row| format!("{row}\n").into_bytes()).collect()
}

fn mend(text: &str) -> String {
    let code = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut rest, mut mended, mut in_string) = (text.trim_start_matches('\u{feff}'), String::new(), false);
    while let Some(first) = rest.chars().next() {
        let length = match (first, code(rest)) {
            (_, Some(0xd800..=0xdbff)) if matches!(code(&rest[6..]), Some(0xdc00..=0xdfff)) => 12,
            (_, Some(0xd800..=0xdfff)) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[6..];
                continue;
            }
            ('\0'..='\x1f', _) if in_string => {
                mended.push_str(&format!("\\u{:04x}", first as u32));
                rest = &rest[1..];
                continue;
            }
            ('\\', _) => rest.chars().take(2).map(char::len_utf8).sum(),
            _ => {
                in_string ^= first == '"';
                first.len_utf8()
            }
        };
        mended.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::{Count, parse};

    #[test]
    fn a_count_that_cannot_be_read_is_absent() {
        let counts: Vec<Count> = parse(br#"[7, 10.0, 1e3, -3, 0.5, 1e30, null, "7", {}]"#).unwrap();
        let counts = Vec::from_iter(counts.iter().map(|count| count.0));
        assert_eq!(counts, [Some(7), Some(10), Some(1000), None, None, None, None, None, None]);
    }

    #[test]
    fn mends_what_can_be_mended() {
        let text = "\u{feff}[\n\"cut \\ud83d\", \"whole \\ud83d\\ude00\", \"raw\nline\", \"\\\\ud83d \\\"\"]";
        assert_eq!(
            parse::<Vec<String>>(text.as_bytes()).unwrap(),
            ["cut \u{fffd}", "whole 😀", "raw\nline", "\\ud83d \""]
        );
        assert!(parse::<Vec<String>>(b"[\"never closed").is_err());
    }
}
