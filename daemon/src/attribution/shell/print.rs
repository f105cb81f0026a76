//! The text that `echo` and `printf` print.

use super::word::{ANYTHING, UNKNOWN};

/// A format is repeated for its arguments, so the output can far outgrow the command.
const LONGEST_OUTPUT: usize = 1 << 20;

pub fn echo(arguments: &[String]) -> String {
    let is_option =
        |word: &&String| word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|c| "neE".contains(c));
    let (options, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let (options, text) = (options.concat(), words.join(" "));
    let text = match options.chars().rfind(|c| "eE".contains(*c)) {
        Some('e') => unescape(&text),
        Some(_) => text,
        // bash prints an escape as it is, while zsh and dash interpret it.
        None if unescape(&text) != text => ANYTHING.to_owned(),
        None => text,
    };
    if options.contains('n') { text } else { text + "\n" }
}

pub fn printf(arguments: &[String]) -> String {
    let mut arguments = arguments.iter().skip_while(|word| *word == "--").peekable();
    let Some(format) = arguments.next() else { return String::new() };
    let mut output = String::new();
    for _ in 0..=LONGEST_OUTPUT / (format.len() + 1) {
        let (mut rest, mut consumed) = (format.as_str(), false);
        while let Some((text, directive)) = rest.split_once('%') {
            output += &unescape(text);
            let mut next = || {
                consumed = true;
                arguments.next().map_or("", String::as_str)
            };
            match directive.chars().next() {
                Some('%') => output.push('%'),
                Some('s') => output += next(),
                Some('b') => output += &unescape(next()),
                Some('d') => match next() {
                    number if number.parse::<i64>().is_ok_and(|value| value.to_string() == number) => output += number,
                    _ => output.push(UNKNOWN),
                },
                _ => return ANYTHING.to_owned(),
            }
            rest = &directive[1..];
        }
        output += &unescape(rest);
        if !consumed || arguments.peek().is_none() {
            return output;
        }
    }
    ANYTHING.to_owned()
}

/// Interprets backslash escapes. Those on which shells disagree become unknown.
pub fn unescape(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            output.push(c);
            continue;
        }
        match chars.next() {
            Some('n') => output.push('\n'),
            Some('t') => output.push('\t'),
            Some('r') => output.push('\r'),
            Some('\\') | None => output.push('\\'),
            Some(c) if c.is_ascii_digit() || "xuU".contains(c) => {
                while chars.next_if(char::is_ascii_hexdigit).is_some() {}
                output.push(UNKNOWN);
            }
            Some(c) if "abceEfv'\"?".contains(c) => output.push(UNKNOWN),
            Some(c) => output.extend(['\\', c]),
        }
    }
    output
}
