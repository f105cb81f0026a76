//! For tests: a transcript's messages as short lines.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Agent, Body, Files, Past, Place, Source};

/// Calls are taken to run in `/w`.
pub fn described(agent: &dyn Agent, rows: &[Value]) -> Vec<String> {
    let messages = rows.iter().flat_map(|row| agent.messages(row.to_string().as_bytes()).expect("a known row"));
    let lines = messages.filter_map(|message| match message.body {
        Body::Prompt { text, .. } => Some(format!("prompt {text}")),
        Body::Call(call) => {
            let intent = agent.intent(&call.tool, &call.arguments, Place { cwd: Path::new("/w"), home: None });
            let edits = intent.edits().iter().map(|edit| {
                let text: String = edit.declaration.pieces().into_iter().map(|(_, after)| after).collect();
                format!(" {} +{}", edit.path.display(), text.trim_end())
            });
            Some(format!("call {} {}{}", call.id, call.tool, edits.collect::<String>()))
        }
        Body::Result { call, outcome, changes, .. } => {
            Some(format!("result {call} {outcome:?}{}", " changed".repeat(changes.len())))
        }
        Body::Usage(usage) => Some(format!("usage {} {} {}", usage.input, usage.output, usage.cache_read)),
        _ => message.cwd.map(|cwd| format!("in {}", cwd.display())),
    });
    lines.collect()
}

/// The conversation in a file that lies alone, and its rows.
pub fn identified(agent: &dyn Agent, name: &str, text: &str) -> Option<(Past, Vec<Value>)> {
    let source = Source { path: Path::new(name), head: text.as_bytes(), files: &Alone(name, text) };
    let past = agent.identify(source).pop()?;
    let rows = agent.convert(source, &past).unwrap_or(text.into());
    Some((past, serde_json::Deserializer::from_slice(&rows).into_iter().map(Result::unwrap).collect()))
}

struct Alone<'a>(&'a str, &'a str);

impl Files for Alone<'_> {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        (path == Path::new(self.0)).then(|| self.1.into())
    }

    fn list(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn query(&self, _: &Path, _: &'static str, _: &[&str]) -> Option<Vec<String>> {
        None
    }
}
