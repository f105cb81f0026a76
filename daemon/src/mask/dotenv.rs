//! Picks the secrets out of a `.env` file.
//!
//! A value is masked wherever it appears, so one that is also a common word would do more harm than good.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{self, Role};
use super::spans::Spans;
use super::values;

/// The values in a `.env` file that are worth masking.
pub fn env_values(dotenv: &str) -> Vec<String> {
    let dotenv = dotenv.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let mut rest = dotenv.as_str();
    let mut secrets = Vec::new();
    while !rest.is_empty() {
        let line = rest.split('\n').next().unwrap_or(rest);
        if let Some((name, _)) = line.split_once('=').filter(|_| !line.trim_start().starts_with('#')) {
            let value;
            (value, rest) = read_value(&rest[name.len() + 1..]);
            secrets.extend(secret_parts(name.trim().trim_start_matches("export ").trim(), &value));
        }
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    secrets.sort();
    secrets.dedup();
    secrets
}

/// For showing the file itself: every value, whatever it looks like. Comments go too, since they hold old values.
pub fn find_all_but_names(dotenv: &[u8], spans: &mut Spans) {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"(?:\xEF\xBB\xBF)?[ \t]*(?:(?:export[ \t]+)?(?<name>[A-Za-z_][\w.-]*)[ \t]*=[ \t]*|#+[ \t]*)?";
        let value = r#"(?:"(?:[^"\\]|\\(?s:.))*"|'[^']*'|`[^`]*`)?(?:\\\r?\n|[^\n])*"#;
        Regex::new(&format!("(?m-u)^{name}(?<value>{value})")).expect("the pattern is valid")
    });
    for setting in SETTING.captures_iter(dotenv) {
        let Some(value) = setting.name("value") else { continue };
        // The last line of a key in base64 ends like a name.
        let key = setting.name("name").filter(|name| has_random_run(&String::from_utf8_lossy(name.as_bytes())));
        spans.add(key.unwrap_or(value).start()..value.end(), "value");
    }
}

/// The value that `text` starts with, and the text from somewhere in its last line on.
fn read_value(text: &str) -> (String, &str) {
    quoted(text.trim_start_matches([' ', '\t'])).unwrap_or_else(|| {
        let line = text.split('\n').next().unwrap_or(text);
        let comment = [" #", "\t#"].iter().filter_map(|start| line.find(start)).min();
        (line[..comment.unwrap_or(line.len())].trim().to_owned(), text)
    })
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| "\"'`".contains(*c))?;
    let mut value = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some((value, chars.as_str())),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}

fn secret_parts(name: &str, value: &str) -> Vec<String> {
    if value.contains('\n') {
        // Lines are often shown one by one, with their numbers.
        let lines = value.lines().map(str::trim).filter(|line| has_random_run(line) && !name.contains("PUBLIC"));
        return lines.map(str::to_owned).collect();
    }
    let settings = value.split([';', '&', '?']).filter_map(|part| part.split_once('='));
    let passwords =
        settings.filter(|(name, value)| names::role(name.as_bytes()) == Some(Role::Password) && is_distinctive(value));
    let passwords: Vec<String> = passwords.map(|(_, password)| password.to_owned()).collect();
    if !passwords.is_empty() {
        return passwords;
    }
    if let Some((_, address)) = value.split_once("://") {
        let login = address.split('/').next().and_then(|authority| authority.rsplit_once('@'));
        return match login.and_then(|(login, _)| login.split_once(':')) {
            Some((_, password)) => Vec::from_iter(is_distinctive(password).then(|| password.to_owned())),
            None => Vec::from_iter(has_random_run(address).then(|| value.to_owned())),
        };
    }
    let has_secret_word = || name.split('_').any(|word| ["SECRET", "SALT", "PASSWORD"].contains(&word));
    let is_secret = match names::role(name.as_bytes()) {
        Some(Role::Doubtful) => is_distinctive(value) && value.len() >= 8,
        Some(_) => is_distinctive(value),
        None if has_secret_word() => is_distinctive(value) && value.contains(|c: char| c.is_ascii_digit()),
        None => has_random_run(value) && !names::ends_with_any(name.as_bytes(), "_ID _SHA _HASH _COMMIT PUBLIC_KEY"),
    };
    Vec::from_iter(is_secret.then(|| value.to_owned()))
}

/// Whether the value is unlikely to turn up by chance, as `postgres` or `123456` would.
fn is_distinctive(value: &str) -> bool {
    let is_plain = value.bytes().all(|c| c.is_ascii_alphabetic()) || value.bytes().all(|c| c.is_ascii_digit());
    value.len() >= if is_plain { 12 } else { 6 } && !values::is_placeholder(value.as_bytes())
}

fn has_random_run(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 16 && values::is_random(run.as_bytes()))
}
