//! Finds the places in plain output. No pattern is tied to a line's start, where CI systems put times and names.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::context::Context;
use super::formats::Piece;
use super::{Mention, Role, Scope, is_source, libraries, pattern};

const LONGEST_PATH: usize = 1024;
/// Each costs a look at the whole line, and a line with more is minified code or data.
const MOST_IN_A_LINE: usize = 100;
/// How many lines lie between a place and its quoted code, at most.
const QUOTE_REACH: usize = 12;
/// The same for pytest, which prints the exception in between.
const PYTEST_REACH: usize = 200;

/// The end of a path, and its line: `a.c:3`, `a.ts(3,1)`, `A.java:[3,1]`, `a.cs:line 3`, `a.py", line 3`.
/// Code such as `a.get(3)` has the second form too, so that one must go on as a compiler's message does.
static END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\.[A-Za-z][A-Za-z0-9+]{0,9}(?:\?[A-Za-z0-9=&]*)?(?:(?::\[?|:line |", line )([0-9]{1,9})|\(([0-9]{1,9})[0-9,]*\) ?: ?(?i:fatal|error|fail|(warning|note)))"#,
    )
});
/// Ends where a frame's file name starts. A class loader and a module may come before the class.
static JVM_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[\s/])((?:[^\s/.(]+\.)*)[^\s/.(]+\.[^/.(]+\($"));
static GO_FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"created by (\S+)|(\S+)\([^()]*\)\s*$"));
static GO_VERDICT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)(?:FAIL|ok)\s+(\S+)\s+(?:[0-9.]+s|\(cached\)|\[)"));
static RUST_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[0-9]: +(?:0x[0-9a-f]+ - )?<*([A-Za-z0-9_]+)(?:\[[0-9a-f]+\])?::"));
static PYTHON_BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"Traceback \(most|___+ .+ ___|===+ .+ ==="));
static BREAK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*$|panicked at|goroutine [0-9]|(?:Error|Exception)(?::|\]|\s*$)|not ok |--- FAIL|(?:^|\s)stack:")
});
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:^|[\s\[])(?:[a-z]*warning|note|help)(?:[:\[\]]| [A-Z]+[0-9]+:)|included from|location: '")
});
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[\s\[])(?:error|ERROR)[\s:\[\]]|-->"));
static GUTTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)([0-9]+) ?\|(.*)"));
/// The line that Jest points at.
static POINTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)> +([0-9]+) \|(.*)"));

/// One line of output, and where a place stands in it.
struct Spot<'a> {
    lines: &'a [&'a str],
    row: usize,
    /// Where the path starts.
    column: usize,
    /// What follows the line's number.
    rest: &'a str,
}

pub fn find(piece: &Piece, found: &mut Vec<Mention>) {
    let lines = Vec::from_iter(piece.text.lines());
    let mut stack = found.last().map_or(0, |last| last.stack + 1);
    // Mentions from `unsettled` on have had no line that names their Go package.
    let (mut unsettled, mut is_python) = (found.len(), false);
    let mut context = Context::default();
    for (row, line) in lines.iter().enumerate() {
        context.read(line, found);
        stack +=
            usize::from(context.expects_wrapper() || PYTHON_BREAK.is_match(line) || !is_python && BREAK.is_match(line));
        if let Some(verdict) = GO_VERDICT.captures(line) {
            in_go_package(&mut found[unsettled..], &verdict[1]);
            unsettled = found.len();
        }
        for end in END.captures_iter(line).take(MOST_IN_A_LINE) {
            let (whole, Some(number)) = (end.get_match(), end.get(1).or(end.get(2))) else { continue };
            let suffix = whole.as_str().find(['?', ':', '"', '(']).unwrap_or_default();
            let is_quoted = whole.as_str().contains('"');
            let Some((column, mut mention)) = path_before(&line[..whole.start() + suffix], is_quoted) else { continue };
            mention.line = number.as_str().parse().unwrap_or_default();
            let spot = Spot { lines: &lines, row, column, rest: &line[whole.end()..] };
            if mention.line == 0 {
                continue;
            }
            // An address in a message, or a slice in the code, does not end a traceback.
            let was_python = is_python;
            is_python = is_quoted || mention.path.ends_with(".py") || was_python && !is_source(&mention.path);
            let is_remark = end.get(3).is_some() || spot.is_remark();
            let stands_alone = (!is_python || is_quoted || is_source(&mention.path))
                && (is_remark || DIAGNOSTIC.is_match(line) || spot.is_go_log(&mention));
            mention.role = match () {
                () if is_remark => Role::Remark,
                () if is_python => Role::Caller,
                () => Role::Callee,
            };
            mention.scope = spot.scope(&mention);
            mention.quote = if is_python { spot.python_quote(is_quoted) } else { spot.numbered_quote(mention.line) };
            stack += usize::from(stands_alone || was_python != is_python);
            let is_last = mention.path.ends_with(".py") && spot.names_error();
            found.extend(context.apply(Mention { stack, ..mention }, &line[..column]));
            stack += usize::from(stands_alone || is_last);
        }
    }
    piece.package.iter().for_each(|package| in_go_package(&mut found[unsettled..], package));
}

/// Whether the line names a place in some code.
fn has_place(line: &str) -> bool {
    END.find_iter(line).any(|end| end.as_str().split(['?', ':', '"', '(']).next().is_some_and(is_source))
}

/// `go test` prints a file's name alone, and its package once the package is done.
fn in_go_package(mentions: &mut [Mention], package: &str) {
    for mention in mentions.iter_mut().filter(|mention| is_go_name(mention) && mention.scope == Scope::Unknown) {
        mention.scope = Scope::GoPackage(package.into());
    }
}

fn is_go_name(mention: &Mention) -> bool {
    mention.path.ends_with(".go") && !mention.path.contains('/')
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic())
}

/// The path that `text` ends with, and where it starts.
fn path_before(text: &str, is_quoted: bool) -> Option<(usize, Mention)> {
    let start = if is_quoted { text.rfind('"')? + 1 } else { stretch(text)? };
    let words = text[start..].match_indices(' ').map(|(at, _)| start + at + 1);
    let words = Vec::from_iter([start].into_iter().chain(words.filter(|_| !is_quoted)));
    let is_rooted = |at: &&usize| {
        let rest = &text[**at..];
        has_drive(rest) || ["/", "\\", "./", ".\\", "../", "..\\", "file:"].iter().any(|root| rest.starts_with(root))
    };
    let (lead, column) = match words.iter().rfind(is_rooted) {
        Some(at) => ("", *at),
        None => words.last().map(|last| (text[start..*last].trim_start(), *last))?,
    };
    // A page's address, or one of Node's own modules.
    if text[..column].ends_with("node:") || text[column..].starts_with("//") && text[..column].ends_with(':') {
        return None;
    }
    let path = match text[column..].strip_prefix("file:") {
        Some(url) => format!("/{}", percent_decode_str(url).decode_utf8_lossy().trim_start_matches('/')),
        None => text[column..].trim_start_matches(r"\\?\").to_owned(),
    };
    let path = format!("{}{}", if has_drive(&path) { "/" } else { "" }, path.replace('\\', "/"));
    Some((column, Mention { path, lead: lead.replace('\\', "/"), ..Mention::default() }))
}

/// Where the longest stretch that could be a path starts. Brackets that are closed again can be part of one.
fn stretch(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    for (at, c) in text.char_indices().rev() {
        let (before, after) = (&text[..at], at + c.len_utf8());
        match c {
            _ if text.len() - at > LONGEST_PATH => return None,
            ')' | ']' => open += 1,
            '(' | '[' if open > 0 => open -= 1,
            ':' if before.ends_with("file") && text[after..].starts_with('/') => return Some(at - "file".len()),
            // In a URL, a slash comes before the drive.
            ':' if is_drive_end(before, &text[after..]) && before[..at - 1].ends_with('/') => {}
            ':' if is_drive_end(before, &text[after..]) => return Some(at - 1),
            ' ' if before.ends_with([' ', ',']) => return Some(after),
            '(' | '[' | ':' | '"' | '\'' | '`' | '<' | '>' | '|' | '=' | '\t' => return Some(after),
            _ => {}
        }
    }
    Some(0)
}

fn is_drive_end(before: &str, after: &str) -> bool {
    let mut letters = before.chars().rev();
    after.starts_with(['\\', '/'])
        && letters.next().is_some_and(|c| c.is_ascii_alphabetic())
        && letters.next().is_none_or(|c| !c.is_alphanumeric())
}

impl Spot<'_> {
    fn line(&self) -> &str {
        self.lines[self.row]
    }

    fn above(&self) -> &str {
        self.row.checked_sub(1).map_or("", |row| self.lines[row])
    }

    /// rustc says what it is on the line above.
    fn is_remark(&self) -> bool {
        let before = &self.line()[..self.column];
        let first_word = self.rest.trim_start_matches(|c: char| !c.is_alphabetic()).split_inclusive(':').next();
        match before.trim_end() {
            arrow if arrow.ends_with("-->") => REMARK.is_match(self.above()) && !DIAGNOSTIC.is_match(self.above()),
            _ => REMARK.is_match(before) || first_word.is_some_and(|word| REMARK.is_match(word)),
        }
    }

    /// pytest puts the error after a failure's last place, which with `--tb=line` is its only one.
    fn names_error(&self) -> bool {
        self.rest.strip_prefix(": ").is_some_and(|rest| !rest.trim().is_empty() && !rest.starts_with("in "))
    }

    fn is_go_log(&self, mention: &Mention) -> bool {
        mention.path.ends_with(".go") && self.rest.starts_with(':')
    }

    fn scope(&self, mention: &Mention) -> Scope {
        let before = &self.line()[..self.column];
        let named =
            |regex: &Regex, text| Some(regex.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_owned());
        let scope = match mention.path.rsplit('.').next().unwrap_or_default() {
            "java" | "kt" | "kts" | "scala" | "groovy" if !mention.path.contains('/') && self.rest.starts_with(')') => {
                named(&JVM_FRAME, before).map(|package| Scope::JvmPackage(package.trim_end_matches('.').into()))
            }
            "go" if self.rest.trim().is_empty() || self.rest.starts_with(" +0x") => {
                named(&GO_FUNCTION, self.above()).filter(|_| !self.line().contains("Trace:")).map(Scope::GoFunction)
            }
            "rs" if before.ends_with(" at ") && !before.contains("panicked") => {
                named(&RUST_FUNCTION, self.above()).map(Scope::Crate)
            }
            _ => None,
        };
        scope.unwrap_or_default()
    }

    /// The code in a gutter with the line's number, as compilers and Vitest show it below the place and Jest above it.
    /// A long line is cut, and of no use.
    fn numbered_quote(&self, number: u32) -> Option<String> {
        let is_numbered = |found: &regex::Captures| found[1].parse() == Ok(number);
        let found = if self.line().contains("-->") || self.line().contains('❯') || self.rest.contains(": ") {
            let below = self.lines[self.row + 1..].iter().take(QUOTE_REACH).take_while(|line| !has_place(line));
            below.filter_map(|line| GUTTER.captures(line)).find(is_numbered)
        } else if self.line()[..self.column].contains(" at ") {
            // Jest shows the first frame that is no library's.
            let above = self.lines[..self.row].iter().rev().take(QUOTE_REACH);
            let mut above =
                above.take_while(|line| !has_place(line) || libraries::tail(&line.replace('(', " ")).is_some());
            above.find_map(|line| POINTED.captures(line)).filter(is_numbered)
        } else {
            None
        };
        Some(found?[2].to_owned()).filter(|code| is_whole(code))
    }

    /// A traceback and pytest's short form indent the code below its place. The long form marks it above with `>`.
    fn python_quote(&self, is_quoted: bool) -> Option<String> {
        let column = if is_quoted { self.line()[..self.column].rfind("File \"")? } else { self.column };
        let is_footer = |rest: &str| rest.trim().chars().all(|c| c.is_alphanumeric() || c == '_');
        let code = if is_quoted || self.rest.starts_with(": in ") {
            self.lines.get(self.row + 1)?.get(column..)?.strip_prefix("  ").filter(|code| !code.contains("File \""))?
        } else if self.rest.strip_prefix(':').is_some_and(is_footer) {
            let above = self.lines[..self.row].iter().rev().take(PYTEST_REACH).take_while(|line| !has_place(line));
            above.filter_map(|line| line.get(column..)).find_map(|line| line.strip_prefix(">   "))?
        } else {
            return None;
        };
        Some(code.to_owned()).filter(|code| is_whole(code) && code.trim() != "???")
    }
}

/// Tools cut long lines, and CI systems put stars in place of secrets.
fn is_whole(code: &str) -> bool {
    !code.trim().is_empty() && !["...", "…", "***", "\u{fffd}"].iter().any(|gap| code.contains(gap))
}
