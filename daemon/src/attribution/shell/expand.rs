//! Expands a word as the shell would, as far as the values are known.

use super::state::{SMALL_STEP, Shell};
use super::syntax::Piece;
use super::word::{self, ANYTHING, BREAK, CLASS, GROUP, QUOTED};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Unquoted text is split into words and holds wildcards.
    Argument,
    /// An assignment or a here-document, where neither happens.
    Text,
}

impl Shell {
    /// The arguments that a token gives.
    pub fn arguments(&mut self, token: &str) -> Vec<String> {
        let mut arguments = Vec::new();
        for choice in word::braces(token).unwrap_or_else(|| self.unknown_choices(token)) {
            let expanded = self.expand(&choice, Place::Argument);
            for argument in expanded.split(BREAK).filter(|argument| !argument.is_empty()) {
                if !self.spend(SMALL_STEP) {
                    return Vec::new();
                }
                let argument = argument.replace(QUOTED, "");
                arguments.push(if argument.contains(']') { argument } else { argument.replace(CLASS, "[") });
            }
        }
        arguments
    }

    /// The one text that a token gives.
    pub fn text(&mut self, token: &str) -> String {
        self.expand(token, Place::Text).replace(BREAK, " ")
    }

    fn unknown_choices(&mut self, token: &str) -> Vec<String> {
        self.spend(SMALL_STEP * SMALL_STEP);
        // Its substitutions still run.
        self.text(token);
        vec![ANYTHING.to_owned()]
    }

    fn expand(&mut self, token: &str, place: Place) -> String {
        let mut out = String::new();
        if !self.spend(SMALL_STEP + token.len()) {
            return out;
        }
        let mut rest = token;
        if let Some(after) = token.strip_prefix('~') {
            let (user, path) = after.split_at(after.find(['/', GROUP]).unwrap_or(after.len()));
            out = if user.is_empty() { self.variable("HOME") } else { ANYTHING.to_owned() };
            rest = path;
        }
        for (index, part) in rest.split(GROUP).enumerate() {
            if index % 2 == 0 {
                match place {
                    Place::Argument => out.extend(part.chars().map(word::wildcard)),
                    Place::Text => out += &part.replace(CLASS, "["),
                }
            } else if let Some(group) = part.parse().ok().and_then(|number: usize| self.groups.get(number).cloned()) {
                self.push_pieces(&group, place, &mut out);
            }
        }
        if self.spend(out.len()) { out } else { String::new() }
    }

    fn push_pieces(&mut self, pieces: &[Piece], place: Place, out: &mut String) {
        for piece in pieces {
            let (value, quoted) = match piece {
                Piece::Quoted(text) => (text.clone(), true),
                Piece::Variable { name, edit, quoted } => {
                    (edited(&self.variable(name), edit).unwrap_or(ANYTHING).to_owned(), *quoted)
                }
                Piece::Command { tokens, quoted } => {
                    let output = self.aside(|shell| shell.program(tokens, ANYTHING));
                    (output.trim_end_matches('\n').to_owned(), *quoted)
                }
                Piece::Unknown(inner) | Piece::Arithmetic(inner) => {
                    self.nested(|shell| {
                        shell.push_pieces(inner, Place::Text, &mut String::new());
                        String::new()
                    });
                    if matches!(piece, Piece::Arithmetic(_)) || counts(inner) {
                        self.forget_counters();
                    }
                    (ANYTHING.to_owned(), true)
                }
            };
            if !self.spend(SMALL_STEP / 4 + value.len()) {
                return;
            }
            match place {
                Place::Text => out.push_str(&value),
                Place::Argument if quoted => out.extend([QUOTED].into_iter().chain(value.chars())),
                Place::Argument => {
                    out.extend(value.chars().map(|c| if c.is_ascii_whitespace() { BREAK } else { word::wildcard(c) }));
                }
            }
        }
    }

    pub fn forget_counters(&mut self) {
        self.spend(self.scope.variables.len() * SMALL_STEP / 4);
        self.scope.variables.retain(|_, value| value.len() > 20 || value.parse::<i64>().is_err());
    }

    pub fn variable(&mut self, name: &str) -> String {
        let position = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let key = if position.is_some() || name == "*" { "@" } else { name };
        let value = match self.scope.variables.get(key) {
            _ if name == "PWD" && !self.scope.folder.lost => self.scope.folder.path.clone(),
            Some(value) => value.clone(),
            None => return ANYTHING.to_owned(),
        };
        if !self.spend(value.len()) {
            return String::new();
        }
        position.map_or(Some(&*value), |position| value.split(BREAK).nth(position)).unwrap_or(ANYTHING).to_owned()
    }
}

/// Whether an expansion such as `$((n++))` changes a variable.
fn counts(pieces: &[Piece]) -> bool {
    pieces
        .iter()
        .any(|piece| matches!(piece, Piece::Quoted(text) if ["++", "--", "="].iter().any(|s| text.contains(s))))
}

/// Applies what follows the name in `${name…}`, for the forms that build file names.
fn edited<'a>(value: &'a str, edit: &str) -> Option<&'a str> {
    match edit {
        "" | "[@]" | "[*]" => Some(value),
        _ if value.contains(BREAK) => None,
        "%.*" => value.rsplit_once('.').map(|(stem, _)| stem),
        "%/*" => value.rsplit_once('/').map(|(folder, _)| folder),
        "##*/" => value.rsplit('/').next(),
        _ if edit.starts_with(":-") || edit.starts_with(":?") => Some(value).filter(|value| !value.is_empty()),
        _ if edit.starts_with('%') => value.strip_suffix(edit.trim_start_matches('%')),
        _ if edit.starts_with('#') => value.strip_prefix(edit.trim_start_matches('#')),
        _ => None,
    }
}
