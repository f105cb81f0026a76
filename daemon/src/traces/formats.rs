//! Takes output out of its wrapping: colour codes, JUnit XML, or JSON rows.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions};
use serde_json::Value;

use super::pattern;

/// Text as a terminal shows it.
pub struct Piece {
    pub text: String,
    /// The Go package that it is the output of, if the wrapping may say.
    pub package: Option<String>,
}

/// The escape character is also met as pytest writes it in XML, and as `cat -v` and pagers show it.
/// GitHub and Azure put a label such as `##[error]` right before a path.
static CODES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\x1b|#x1B|\^\[|␛)(?:\[[0-?]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)|\u{feff}|##\[[a-z]+\]")
});

/// Without colours, and with one kind of line ending.
pub fn plain(text: &str) -> String {
    CODES.replace_all(text, "").replace("\r\n", "\n").replace('\r', "\n")
}

fn piece(text: &str, package: Option<&str>) -> Piece {
    // Text that was copied from a web page or a chat has no-break spaces.
    Piece { text: plain(text).replace('\u{a0}', " "), package: package.map(String::from) }
}

pub fn pieces(text: &str) -> Vec<Piece> {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if start.starts_with('<') && start.contains("<testcase") {
        return junit(start).unwrap_or_else(|| vec![piece(&unescaped(start), None)]);
    }
    match serde_json::from_str(start) {
        Ok(document @ (Value::Object(_) | Value::Array(_))) => vec![piece(&strings(&document), None)],
        _ => rows(text),
    }
}

/// Only failures count: a test that passed may print places too.
fn junit(xml: &str) -> Option<Vec<Piece>> {
    let document = Document::parse_with_options(xml, ParsingOptions::default()).ok()?;
    let is_failure = |node: &Node| matches!(node.tag_name().name(), "failure" | "error");
    let of_failure = |failure: Node| {
        let case = failure.parent_element().unwrap_or(failure);
        let body: String = failure.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect();
        let mut text =
            if body.trim().is_empty() { failure.attribute("message").unwrap_or_default().into() } else { body };
        let declared = case.attribute("file").zip(case.attribute("line").and_then(|line| line.parse::<u32>().ok()));
        if let Some((file, line)) = declared.filter(|(file, _)| !text.contains(super::file_name(file))) {
            // pytest counts these lines from 0.
            text += &format!("\n\n{file}:{}", line.saturating_add(file.ends_with(".py").into()));
        }
        piece(&text, case.attribute("classname"))
    };
    Some(document.descendants().filter(is_failure).map(of_failure).collect())
}

/// For a report that was cut short, or for several in a row.
fn unescaped(xml: &str) -> String {
    let entities = [("&quot;", "\""), ("&apos;", "'"), ("&#10;", "\n"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
    entities.iter().fold(xml.replace("</", "\n</"), |text, (entity, plain)| text.replace(entity, plain))
}

/// Plain lines, among which a line of JSON stands for its strings. `go test -json` mixes its packages' rows.
fn rows(text: &str) -> Vec<Piece> {
    let (mut plain, mut packages) = (String::new(), Vec::<(String, String)>::new());
    for line in text.split_inclusive('\n') {
        let Some(row) = line.find("{\"").and_then(|at| serde_json::from_str::<Value>(&line[at..]).ok()) else {
            plain += line;
            continue;
        };
        match row["Package"].as_str().zip(row["Output"].as_str()) {
            Some((package, output)) => match packages.iter_mut().rfind(|(known, _)| known == package) {
                Some((_, all)) => *all += output,
                None => packages.push((package.into(), output.into())),
            },
            None => plain.extend([line.split("{\"").next().unwrap_or_default(), "\n", &strings(&row)]),
        }
    }
    let packages = packages.iter().map(|(package, output)| piece(output, Some(package)));
    [piece(&plain, None)].into_iter().chain(packages).collect()
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}
