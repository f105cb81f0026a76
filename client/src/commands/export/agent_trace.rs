//! A commit as a record of Agent Trace 0.1.0.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regent_protocol::{Cause, ContributedLines, Contribution, ExplainedCommit, Origin, VERSION};
use serde_json::{Value, json};
use uuid::Uuid;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const MODEL_ID_CHARS: usize = 250;

/// How the names of each provider's models start, with models.dev's name for the provider.
const PROVIDERS: [(&str, &str); 7] = [
    ("claude-", "anthropic"),
    ("gpt-", "openai"),
    ("codex-", "openai"),
    ("o3", "openai"),
    ("o4", "openai"),
    ("gemini-", "google"),
    ("grok-", "xai"),
];

pub fn record(ExplainedCommit { commit, time, contributions }: &ExplainedCommit) -> Value {
    let (mut files, mut conversations) = (BTreeMap::<&str, Vec<Value>>::new(), BTreeMap::new());
    for Contribution { cause, files: written, .. } in contributions {
        written.iter().for_each(|file| files.entry(&file.path).or_default().push(conversation(cause, file)));
        let about = || json!({"agent": cause.agent, "session": cause.session, "shared_by": cause.shared_by, "prompt": cause.prompt});
        conversations.extend(url(cause).map(|url| (url, about())));
    }
    let files = Value::from_iter(files.into_iter().map(|(path, all)| json!({"path": path, "conversations": all})));
    // The same facts have the same id, so a store can drop what it is sent twice.
    let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("urn:regent:trace:{}", json!([commit, files])).as_bytes());
    let mut record = json!({
        "version": "0.1.0",
        "id": id,
        "timestamp": time,
        "tool": {"name": "regent", "version": VERSION},
        "files": files,
        "metadata": {"regent": {"conversations": conversations}},
    });
    if let Some(commit) = commit {
        record["vcs"] = json!({"type": "git", "revision": commit});
    }
    record
}

fn url(cause: &Cause) -> Option<String> {
    cause.step.as_ref().map(|step| format!("urn:regent:step:{step}"))
}

fn conversation(cause: &Cause, file: &ContributedLines) -> Value {
    let kind = match cause.origin {
        Origin::Agent => "ai",
        Origin::Outside if cause.operation.is_none() => "human",
        Origin::Outside | Origin::Uncertain | Origin::Baseline | Origin::Unsaved => "unknown",
    };
    let ranges = file.ranges.iter().map(|[first, last]| json!({"start_line": first, "end_line": last}));
    let mut conversation = json!({"contributor": {"type": kind}, "ranges": Value::from_iter(ranges)});
    if let Some(model) = &file.model {
        conversation["contributor"]["model_id"] = model_id(model).into();
    }
    if let Some((url, session)) = url(cause).zip(cause.session.as_ref()) {
        let session = format!("urn:regent:session:{}", utf8_percent_encode(session, RESERVED));
        conversation["url"] = url.into();
        conversation["related"] = json!([{"type": "session", "url": session}]);
    }
    conversation
}

/// `provider/model`, where the name tells the provider.
fn model_id(model: &str) -> String {
    let provider = PROVIDERS.iter().find(|(start, _)| model.starts_with(start) && !model.contains('/'));
    let id = provider.map_or_else(|| model.to_owned(), |(_, provider)| format!("{provider}/{model}"));
    id.chars().take(MODEL_ID_CHARS).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_model_gets_its_provider_only_where_the_name_tells_it() {
        let ids = ["claude-opus-4-5", "gpt-5", "openai/gpt-5", "in-house"].map(super::model_id);
        assert_eq!(ids, ["anthropic/claude-opus-4-5", "openai/gpt-5", "openai/gpt-5", "in-house"]);
    }
}
