//! Secrets that are known by what stands before them: a name, a flag, a header, the start of a URL or of a key.

use std::ops::Range;

use bstr::ByteSlice;

use super::names::{self, Role};
use super::spans::Spans;
use super::values::{self, JUDGED};
use super::{forms, pem};

/// The patterns of the places that deserve a closer look.
pub const CUES: [&str; 6] = [
    // password = …    "api_key": …    env['TOKEN'] = …    <secret>…
    r#"(?i:(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key(?:_base)?|credential|auth(?:orization)?|cookie)s?)(?:_[A-Z0-9]{1,10})?(?:\\*["'])?\]?[ \t]*[:=>]"#,
    // --password …
    r"--(?:[a-z]{1,16}-){0,3}(?:password|passwd|passphrase|secret|token|key) ",
    // postgres://user:…@
    r#"://[^\s/:@"'\\]*:[^\s/?,"'\\]+@"#,
    // https://…@
    r"://[A-Za-z0-9]{32,}@",
    // curl -u user:…    mysql -p…
    r" (?:-u|--user) | -p",
    r"PRIVATE KEY(?: BLOCK)?-----",
];

/// Whether a match is one of these cues or those of `forms`, rather than a token.
pub fn is_cue(found: &[u8]) -> bool {
    matches!(found, [b' ' | b':', ..] | [.., b':' | b'=' | b'>' | b' ' | b'\t' | b'('])
        || found.starts_with(b"PRIVATE KEY")
}

/// Masks what a cue leads to, looking no further back than `from`. Gives the end of what it dealt with.
pub fn at_cue(text: &[u8], from: usize, cue: Range<usize>, spans: &mut Spans) -> usize {
    let end = match &text[cue.clone()] {
        [b':', .., b'@'] => url_password(text, cue.clone(), spans),
        [b' ', ..] => login_option(text, cue.clone(), spans),
        [.., b'-'] => Some(pem::at_marker(text, from, cue.clone(), spans)),
        [b'-', flag @ .., b' '] => names::role(flag).and_then(|role| value(role, Style::Setting, text, cue.end, spans)),
        [b'v' | b'V' | b':', ..] | [.., b' ' | b'\t' | b'(' | b'/'] => forms::at_cue(text, cue.clone(), spans),
        _ => assignment(text, cue.clone(), spans),
    };
    end.unwrap_or(0).max(cue.end)
}

/// What an unquoted value is likely to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A literal that runs to the next space: `PASSWORD=…`.
    Variable,
    /// A literal that punctuation ends: `--password …`, `?token=…`.
    Setting,
    /// An expression or a type, unless it looks like neither.
    Code,
}

// Each of these gives the end of what it masked.

fn url_password(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let login = cue.start + 3..cue.end - 1;
    let user = login.start..text[login.clone()].find_byte(b':').map_or(login.end, |at| login.start + at);
    // A token can stand in the user's place, before a dummy password or none.
    let is_token = user.len() >= 32 && text[user.clone()].iter().all(u8::is_ascii_alphanumeric);
    let secret = if is_token { login } else { user.end + 1..login.end };
    (!secret.is_empty() && values::find(Role::Password, text, secret, spans)).then_some(cue.end)
}

fn login_option(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let line = text[cue.start.saturating_sub(2 * JUDGED)..cue.end].rsplit(|byte| b"\n|;".contains(byte)).next()?;
    let runs = |program: &str| line.contains_str(program);
    let rest = &text[cue.end..text.len().min(cue.end + JUDGED)];
    let start = match (text[cue.end - 1], rest) {
        (b'p', [b' ', ..]) if runs("sshpass -p") || runs("docker login") => cue.end + 1,
        (b'p', _) if runs("mysql") || runs("mariadb") => cue.end,
        (b' ', _) if runs("curl ") => cue.end + 1 + rest.split_str(" ").next()?.find_byte(b':')?,
        _ => return None,
    };
    value(Role::Password, Style::Setting, text, start, spans)
}

fn assignment(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let name_end =
        cue.start + text[cue.clone()].iter().take_while(|c| c.is_ascii_alphanumeric() || **c == b'_').count();
    let name = names::last(&text[..name_end]);
    let role = names::role(name)?;
    let before = text[..name_end - name.len()].last();
    let (operator, is_tight) = (text[cue.end - 1], name_end + 1 == cue.end);
    let mut start = match (operator, text.get(cue.end)?) {
        (b'=', b'=') | (b':', b':') => return None,
        // `Kind::Password => "…"` names a variant.
        _ if text[..name_end - name.len()].ends_with(b"::") => return None,
        // Go reports a test so.
        (b':', _) if text[..name_end].ends_with(b"--- PASS") => return None,
        (b'>', _) if before != Some(&b'<') || !is_tight => return None,
        (b'>', _) => {
            let end = cue.end + text[cue.end..].iter().take(JUDGED).position(|byte| *byte == b'<')?;
            return (text[end..].starts_with(b"</") && values::find(role, text, cue.end..end, spans)).then_some(end);
        }
        (b'=', b'>') | (b':', b'=') => cue.end + 1,
        _ => cue.end,
    };
    start += text[start..].iter().take_while(|byte| b" \t".contains(byte)).count();
    let is_upper = !name.iter().any(u8::is_ascii_lowercase);
    let is_setting = match operator {
        b'=' if is_tight && start > cue.end && text[cue.end] != b'>' => return None,
        b'=' => is_tight && (is_upper || name.contains(&b'-') || matches!(before, Some(b'?' | b'&' | b';'))),
        // `${PASSWORD:-word}` gives a default.
        _ if before == Some(&b'{') && is_tight && start == cue.end && is_upper => return None,
        _ => is_tight && (is_upper || name.contains(&b'-')),
    };
    if let Some(initialiser) = after_type(&text[start..]).filter(|_| operator == b':') {
        return value(role, Style::Code, text, start + initialiser, spans);
    }
    let style = match before {
        _ if !is_setting => Style::Code,
        None | Some(b'\n' | b'\t' | b' ') if is_upper && operator == b'=' => Style::Variable,
        _ => Style::Setting,
    };
    value(role, style, text, start, spans)
}

/// Where the value starts in `&str = …`.
fn after_type(text: &[u8]) -> Option<usize> {
    let is_type = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_&' []<>|.".contains(byte);
    let length = text.iter().take(32).take_while(is_type).count();
    (text.first() != Some(&b'\'') && text[..length].ends_with(b" ") && text[length..].starts_with(b"= "))
        .then_some(length + 2)
}

pub fn value(role: Role, style: Style, text: &[u8], start: usize, spans: &mut Spans) -> Option<usize> {
    let range = match quoted(text, start) {
        Some(range) => range,
        None if matches!(role, Role::Authorization | Role::Cookie) => header(role, text, start)?,
        None => bare(role, style, text, start)?,
    };
    let end = range.end;
    values::find(role, text, range, spans).then_some(end)
}

/// The inside of the string at `start`, whose quotes may themselves be escaped.
pub fn quoted(text: &[u8], start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(matches!(text.get(start..)?, [b'b' | b'r' | b'u' | b'f', b'"' | b'\'', ..]));
    let escapes = text[start..].iter().take(8).take_while(|byte| **byte == b'\\').count();
    let quote = *text.get(start + escapes).filter(|byte| b"\"'`".contains(byte))?;
    let inside = start + escapes + 1;
    let mut backslashes = 0;
    for (at, byte) in text.iter().enumerate().skip(inside) {
        if *byte == b'\n' {
            break;
        }
        if *byte == quote && backslashes % (2 * escapes + 2) == escapes {
            // In `"password: " + name + "!"` the first quote closes a string.
            let is_between_strings = text[inside..at].first().is_some_and(|byte| b" ,)+.;".contains(byte));
            return Some(inside..if is_between_strings { inside } else { at - escapes });
        }
        backslashes = if *byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Some(inside..inside)
}

/// A header's value, which holds spaces.
fn header(role: Role, text: &[u8], start: usize) -> Option<Range<usize>> {
    let mut spaces = 0;
    let mut within = |byte: &&u8| {
        spaces += usize::from(**byte == b' ');
        !b"\r\n\"'`\\\x1B".contains(byte) && (role == Role::Cookie || (spaces < 2 && !b",;()<".contains(byte)))
    };
    let mut end = start + text[start..].iter().take(JUDGED).take_while(&mut within).count();
    if end - start == JUDGED {
        values::find(role, text, start..end, &mut Spans::default()).then_some(())?;
        end += text[end..].iter().take_while(within).count();
    }
    (text.get(end) != Some(&b'(')).then_some(start..end)
}

/// An unquoted value, unless it reads as code.
fn bare(role: Role, style: Style, text: &[u8], start: usize) -> Option<Range<usize>> {
    let ends_at =
        |at: usize| text.get(at).is_none_or(|byte| byte.is_ascii_whitespace() || b"\"'`\\\x1B".contains(byte));
    let within = |at: &usize| {
        !ends_at(*at) && (!b",;&)]}|".contains(&text[*at]) || (style == Style::Variable && !ends_at(at + 1)))
    };
    let end = start + (start..start + JUDGED).take_while(within).count();
    let word = &text[start..end];
    // In a variable, a bracket that no call or substitution closes is part of the secret.
    let is_code = || {
        let closes = text.get(end).is_some_and(|byte| b")]}\"',;".contains(byte));
        style != Style::Variable
            || closes
            || b"([{<$".contains(&word[0])
            || b"([{>".contains(&word[word.len() - 1])
            || word.contains_str("$(")
            || word.contains_str("${")
    };
    if word.len() < 4 || word.iter().any(|byte| b"([{<".contains(byte)) && is_code() || b"*!-@=:".contains(&word[0]) {
        return None;
    }
    let is_name = word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:?>-".contains(byte));
    let is_path = is_name && [".", "::", "->", "_"].iter().any(|link| word.contains_str(link));
    let has_digit = word.iter().any(u8::is_ascii_digit);
    let ends_statement = matches!(text.get(end), Some(b',' | b';' | b')' | b']' | b'}'));
    let is_literal = match style {
        // Numbers and names in camel case can pass for random.
        Style::Code if (word.starts_with(b"0x") || !has_digit) && word.len() < 32 => false,
        _ if word.len() >= 12 && values::is_random(word) && !word.contains_str("::") => true,
        Style::Setting if text[start - 1] != b'=' && !has_digit => is_plain_setting(text, start..end),
        Style::Setting | Style::Variable => has_digit || !(is_path && ends_statement || word.contains_str("env.")),
        Style::Code => {
            // In a type's name, a digit ends a word: `Utf8String`.
            let is_mixed = role == Role::Password
                && word.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase());
            let is_type = !is_mixed
                && word[0].is_ascii_uppercase()
                && word.last().is_some_and(u8::is_ascii_alphabetic)
                && is_name;
            let is_number = role != Role::Password && word.iter().all(u8::is_ascii_digit);
            word.len() >= 6 && has_digit && !(is_path || is_type || is_number || ends_statement)
        }
    };
    (is_literal && values::is_secret(role, word)).then(|| start..end + (end..text.len()).take_while(within).count())
}

/// A word without digits after `--password ` or `PASSWORD: ` is prose or a type, unless the setting ends with it.
fn is_plain_setting(text: &[u8], word: Range<usize>) -> bool {
    let is_last = matches!(text[word.end..], [] | [b'\r' | b'\n' | b'"' | b'\'' | b'\\', ..] | [b' ', b'-' | b'#', ..]);
    let is_attached = text[..word.start].ends_with(b" -p") || text[word.start - 1] == b':';
    (is_last || is_attached) && text[word.start].is_ascii_lowercase() && !text[word].contains(&b'.')
}
