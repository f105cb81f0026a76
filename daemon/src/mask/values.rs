//! Tells a secret from the code, placeholders and prose that stand in the same places.

use std::ops::Range;

use bstr::ByteSlice;

use super::names::{self, Role};
use super::spans::{MASK_START, Spans};

/// A value is judged by this much of its start, which bounds the work for each name.
pub const JUDGED: usize = 128;

const STAND_INS: &str = "none null nil true false undefined string str text required optional empty hidden unknown \
    default todo test pass user prompt include omit bearer basic enabled disabled";
const STAND_IN_PARTS: [&str; 9] =
    ["xxx", "***", "...", "…", "your", "changeme", "placeholder", "redacted", "replaceme"];
const SECRET_WORDS: &str = "password passwd passphrase secret token key here";

/// Adds the secret part of the literal at `range`, which stands under a name of this role. Tells whether it has one.
pub fn find(role: Role, text: &[u8], range: Range<usize>, spans: &mut Spans) -> bool {
    let value = &text[range.start..range.end.min(range.start + JUDGED)];
    let (start, kind) = match role {
        Role::Authorization => (credentials(value), "authorization"),
        Role::Cookie => (is_cookie(value).then_some(0), "cookie"),
        Role::Password => (is_secret(role, value).then_some(0), "password"),
        Role::Key | Role::Doubtful => (is_secret(role, value).then_some(0), "secret"),
    };
    start.map(|start| spans.add(range.start + start..range.end, kind)).is_some()
}

pub fn is_secret(role: Role, value: &[u8]) -> bool {
    let is_word = || !value.iter().any(u8::is_ascii_whitespace);
    let fits = match role {
        Role::Password => value.len() >= 4,
        Role::Doubtful => value.len() >= 12 && is_word() && is_random(value),
        _ => value.len() >= 8 && is_word(),
    };
    fits && value.iter().any(u8::is_ascii_alphanumeric) && !is_placeholder(value)
}

/// Where the credentials start in `Bearer abc`.
fn credentials(value: &[u8]) -> Option<usize> {
    let start = value.find_byte(b' ').map_or(0, |space| space + 1);
    let is_scheme =
        is_among("bearer basic token bot apikey negotiate", &value[..start].trim_ascii().to_ascii_lowercase());
    let is_prose = value[start..].iter().all(u8::is_ascii_lowercase) && value.len() - start < 16;
    let role = if is_scheme && !is_prose { Role::Key } else { Role::Doubtful };
    is_secret(role, &value[start..]).then_some(start)
}

fn is_cookie(value: &[u8]) -> bool {
    value.split_str(";").enumerate().any(|(index, pair)| {
        pair.trim_ascii().split_once_str("=").is_some_and(|(name, value)| {
            let is_attribute = index > 0 && is_among("domain path expires samesite", &name.to_ascii_lowercase());
            names::last(name) == name && !is_attribute && !value.contains(&b'(') && is_secret(Role::Key, value)
        })
    })
}

/// Whether letters, cases and digits alternate as they do not in words and identifiers.
pub fn is_random(value: &[u8]) -> bool {
    let (mut case_changes, mut digit_changes) = (0, 0);
    for pair in value.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric)) {
        if pair[0].is_ascii_digit() != pair[1].is_ascii_digit() {
            digit_changes += 1;
        } else if pair[0].is_ascii_uppercase() != pair[1].is_ascii_uppercase() {
            case_changes += 1;
        }
    }
    (digit_changes >= 3 && digit_changes * 10 >= value.len())
        || (value.len() >= 16 && (case_changes + digit_changes) * 20 >= value.len() * 9)
}

/// Whether a value stands for a secret, says where one is kept, or speaks of one.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_reference = match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'%', b'(' | b'{' | b's', ..] | [b'#', b'{', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] => true,
        [b'$' | b'/', rest @ ..] => !is_random(rest),
        _ => value.contains_str("${") || value.contains_str("://") || value.starts_with(MASK_START.as_bytes()),
    };
    if is_reference || is_random(value) {
        return is_reference;
    }
    let lower = value.to_ascii_lowercase();
    let mut words = lower.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let is_sentence = value.contains(&b' ') || value.contains(&b'{');
    is_among(STAND_INS, &lower)
        || STAND_IN_PARTS.iter().any(|part| lower.contains_str(part))
        || names::ends_with_any(&lower, ".pem .key .json .txt .der")
        || is_constant_name(value)
        || (is_sentence && words.clone().any(|word| is_among(SECRET_WORDS, word)))
        || (!value.iter().any(u8::is_ascii_digit) && words.next_back().is_some_and(|word| is_among(SECRET_WORDS, word)))
        || (value.iter().all(u8::is_ascii_alphabetic)
            && ["Password", "Secret", "Token", "Key"].iter().any(|word| value.ends_with_str(word)))
}

fn is_constant_name(value: &[u8]) -> bool {
    value.contains(&b'_')
        && value.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_')
}

fn is_among(words: &str, word: &[u8]) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word)
}
