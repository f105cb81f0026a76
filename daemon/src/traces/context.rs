//! What the lines around a place make of it. A test runner also prints places where nothing has failed.

use std::sync::LazyLock;

use regex::Regex;

use super::{Mention, Role, Scope, pattern};

/// pytest's line for a test that was skipped, or for a log record. A record has a file's name alone, maybe a library's.
static NO_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)(?:SKIPPED \[[0-9]+\] |(?:DEBUG|INFO|WARNING|ERROR|CRITICAL) +[\w.-]+:)$"));
static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?P<console>  console\.[a-z]+\s*$)|(?P<verdict>● |(?:^|\s)(?:PASS|FAIL) )",
        r"|=== (?:RUN|CONT|NAME) +(?P<started>\S+)|--- (?:PASS|SKIP): (?P<passed>\S+)",
        r"|---- (?:(?P<documented>\S+\.rs) - .*\(line (?P<example>[1-9][0-9]{0,8})\)|\S+) stdout (?P<section>----)",
        r"|(?P<cause>Caused by: )|(?P<effect>was the direct cause of the following exception)",
    ))
});

#[derive(Default)]
pub struct Context {
    /// Whether Jest is showing what a test logged.
    is_console: bool,
    /// The Go test that is printing, and the number of its first mention.
    go_test: Option<(String, usize)>,
    /// The file and line of the Rust doctest that is printing.
    doctest: Option<(String, u32)>,
    /// Whether Python has said that the next stack only passes an error on.
    expects_wrapper: bool,
    wrapper: Option<usize>,
}

impl Context {
    /// Reads a line, before its own places are found. It may say more of those `found` so far.
    pub fn read(&mut self, line: &str, found: &mut [Mention]) {
        let Some(event) = EVENT.captures(line) else { return };
        let part = |name| event.name(name).map(|part| part.as_str());
        self.is_console = part("console").is_some();
        self.expects_wrapper = part("effect").is_some();
        if let Some(test) = part("started") {
            self.go_test = Some((test.into(), found.len()));
        } else if let Some((_, first)) = self.go_test.take_if(|(test, _)| part("passed") == Some(test.as_str())) {
            found[first..].iter_mut().for_each(|mention| mention.role = Role::Remark);
        } else if part("section").is_some() {
            self.doctest = part("documented").map(String::from).zip(part("example").and_then(|line| line.parse().ok()));
        } else if part("cause").is_some() {
            let last = found.last().filter(|last| matches!(last.scope, Scope::JvmPackage(_))).map(|last| last.stack);
            let frames = found.iter_mut().rev().take_while(|mention| Some(mention.stack) == last);
            frames.for_each(|mention| mention.wraps = true);
        }
    }

    /// Whether the next stack starts here, though no other sign may say so.
    pub fn expects_wrapper(&self) -> bool {
        self.expects_wrapper
    }

    /// The mention as it is meant, given the text `before` it in its line. None if it is no part of a failure.
    pub fn apply(&mut self, mut mention: Mention, before: &str) -> Option<Mention> {
        if mention.path.ends_with(".py") && NO_FAILURE.is_match(before) {
            return None;
        }
        if std::mem::take(&mut self.expects_wrapper) {
            self.wrapper = Some(mention.stack);
        }
        mention.wraps = self.wrapper == Some(mention.stack);
        if self.is_console && before.contains(" at ") {
            mention.role = Role::Remark;
        }
        // rustdoc numbers the lines of the program that it made of the example, under the name of the real file.
        if let Some((file, line)) = &self.doctest
            && file.replace('\\', "/") == mention.path
            && before.contains("panicked at")
        {
            mention.line = *line;
        }
        Some(mention)
    }
}
