//! Secrets whose name is not joined to them by `=` or `:`, but by the grammar of one language or program.
//!
//! Each finder gives the end of what it masked.

use std::ops::Range;

use bstr::ByteSlice;

use super::context::{Style, quoted, value};
use super::names::{self, Role};
use super::spans::Spans;
use super::values::{self, JUDGED};

/// These are short, and what follows is read by hand: that keeps the automaton small and the search linear.
pub const CUES: [&str; 6] = [
    // ENV NAME …    aws configure set name …
    r"(?:ENV|setenv|setx|config(?:ure)? set) ",
    // PASSWORD '…'    IDENTIFIED BY '…'    login me password …
    r"(?i:password|identified)(?i: by)?[ \t]",
    // define('NAME', '…')
    r"(?:define|[sS]etenv|setProperty|setdefault) ?\(",
    // name: NAME, value: …
    r#"[vV]alue(?:\\*")?[ \t]*[:=]"#,
    // postgres://user:…/…@
    r#"://[^\s/:@"'\\]*:[^\s/?,"'\\@]*/"#,
    // host:5432:database:user:…
    r":(?:[56]43[0-9]|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:",
];

/// `None` if the cue is none of these, or leads to no secret.
pub fn at_cue(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    match &text[cue.clone()] {
        [b':', .., b'/'] => url_password(text, cue, spans),
        [b':', ..] => pgpass(text, cue, spans),
        [.., b'('] => arguments(text, cue.end, spans),
        [b'v' | b'V', ..] => named_value(text, cue, spans),
        [b'E' | b's' | b'c', .., b' '] => setting(text, cue.end, spans),
        [b'p' | b'P' | b'i' | b'I', .., b' ' | b'\t'] => {
            sql(text, cue.clone(), spans).or_else(|| netrc(text, cue, spans))
        }
        _ => None,
    }
}

fn after_blanks(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take(JUDGED).take_while(|byte| b" \t".contains(byte)).count()
}

fn before(text: &[u8], at: usize) -> &[u8] {
    &text[at.saturating_sub(JUDGED)..at]
}

fn setting(text: &[u8], mut at: usize, spans: &mut Spans) -> Option<usize> {
    // Options may come first, as in `--profile work`.
    for _ in 0..4 {
        let start = after_blanks(text, at);
        at = start + text[start..].iter().take(JUDGED).position(u8::is_ascii_whitespace)?;
        let word = &text[start..at];
        match names::role(names::last(word)).filter(|_| !word.contains(&b'=') && text[at] != b'\n') {
            Some(role) => return value(role, Style::Variable, text, after_blanks(text, at), spans),
            None if word.starts_with(b"-") || text[..start].trim_ascii_end().ends_with(b"--profile") => {}
            None => break,
        }
    }
    None
}

fn sql(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let range = quoted(text, after_blanks(text, cue.end))?;
    let (keyword, lead) = (&text[cue.clone()], before(text, cue.start).to_ascii_lowercase());
    let is_keyword = keyword.trim_ascii_end().contains(&b' ') && text[range.start - 1] != b'`'
        || keyword.starts_with(b"PASSWORD") && text[range.start - 1] == b'\''
        || ["create user ", "alter user ", "create role ", "alter role "].iter().any(|verb| lead.contains_str(verb));
    // Prose is "identified by" things too, but has no account before that.
    let is_prose = keyword[0] == b'i' && !lead.contains_str("user ") && !lead.contains(&b'@');
    (is_keyword && !is_prose && values::find(Role::Password, text, range.clone(), spans)).then_some(range.end)
}

fn netrc(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let lead = before(text, cue.start);
    (text[cue.clone()].trim_ascii_end() == b"password"
        && (lead.contains_str("machine") || lead.contains_str("default")))
    .then_some(())?;
    // The lines may be numbered, or be the argument of a `printf`.
    let lead = lead.replace("\\n", " ").replace("\\t", " ").replace("→", " ");
    let is_word = |word: &&[u8]| word.iter().any(u8::is_ascii_alphabetic);
    let words: Vec<&[u8]> = lead.split(u8::is_ascii_whitespace).filter(is_word).collect();
    let is = |word: &[u8], keyword: &str| word.trim_start_with(|c| !c.is_alphabetic()) == keyword.as_bytes();
    let is_entry = match words[..] {
        [.., b"login", b"and" | b"or" | b"with"] => false,
        [.., machine, _, login, _] if is(machine, "machine") && is(login, "login") => true,
        [.., default, login, _] if is(default, "default") && is(login, "login") => true,
        [.., machine, host] => is(machine, "machine") && host.contains(&b'.'),
        _ => false,
    };
    is_entry.then(|| value(Role::Password, Style::Variable, text, after_blanks(text, cue.end), spans))?
}

/// The entry must start with its host: an AWS resource's name has such fields further in.
fn pgpass(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let lead = before(text, cue.start);
    let is_host = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.*".contains(byte);
    let (lead, host) = lead.split_at(lead.len() - lead.iter().rev().take_while(is_host).count());
    let has_password = text.get(cue.end).is_some_and(|byte| !byte.is_ascii_whitespace());
    (has_password && !host.is_empty() && !matches!(lead.last(), Some(b':' | b'/' | b'[')))
        .then(|| value(Role::Password, Style::Variable, text, cue.end, spans))?
}

fn arguments(text: &[u8], start: usize, spans: &mut Spans) -> Option<usize> {
    let name = quoted(&text[..text.len().min(start + JUDGED)], after_blanks(text, start))?;
    let role = names::role(&text[name.clone()])?;
    let comma = name.end + text[name.end..].iter().take_while(|byte| b"\\\"' ".contains(byte)).count();
    let range = (text.get(comma) == Some(&b',')).then(|| quoted(text, after_blanks(text, comma + 1)))??;
    values::find(role, text, range.clone(), spans).then_some(range.end)
}

fn named_value(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let lead = before(text, cue.start);
    // Between the two stand only punctuation and perhaps a line's number, and no start of another item.
    let is_filler = |byte: &&u8| !byte.is_ascii_alphabetic() && !b"{}[]()<>;".contains(byte);
    let mut end = lead.len() - lead.iter().rev().take_while(is_filler).count();
    if lead[..end].ends_with(b"\\n") {
        end -= 2 + lead[..end - 2].iter().rev().take_while(is_filler).count();
    }
    let name = names::last(&lead[..end]);
    let role = names::role(name)?;
    let label = &lead[..end - name.len()];
    let key = label.trim_end_with(|c| "\\\"': =\t".contains(c));
    let is_pair = (key.ends_with(b"name") || key.ends_with(b"Name")) && label[key.len()..].find_byteset(":=").is_some();
    if !is_pair || end == lead.len() || lead.ends_with(b"- ") {
        return None;
    }
    // YAML needs no quotes, and code has them around the name.
    let style = if label.ends_with(b" ") && text[cue.end - 1] == b':' { Style::Variable } else { Style::Code };
    value(role, style, text, after_blanks(text, cue.end), spans)
}

fn url_password(text: &[u8], cue: Range<usize>, spans: &mut Spans) -> Option<usize> {
    let start = cue.start + 4 + text[cue.start + 3..cue.end].find_byte(b':')?;
    let (user, first) = (&text[cue.start + 3..start - 1], &text[start..cue.end - 1]);
    // What is not a password here is a port, a stand-in for one, a drive or a part of an IPv6 address.
    let is_port = !first.is_empty() && first.iter().all(u8::is_ascii_digit)
        || first.eq_ignore_ascii_case(b"port")
        || first.find_byteset("${<%]*:").is_some();
    if is_port || user.len() == 1 && first.is_empty() {
        return None;
    }
    let ends = |byte: &u8| byte.is_ascii_whitespace() || b"@?,\"'\\".contains(byte);
    let end = cue.end + text[cue.end..].iter().take(JUDGED).position(ends)?;
    // A path can hold `/@scope` and `@sha256:…`.
    let has_host = matches!(text[end..], [b'@', next, ..] if next.is_ascii_alphanumeric())
        && !text[end..].starts_with(b"@sha256")
        && (text[end - 1] != b'/' || values::is_random(&text[start..end]));
    (has_host && values::find(Role::Password, text, start..end, spans)).then_some(end)
}
