//! What a viewer asks in order to browse: a worktree's files, and a conversation in parts.

use serde::{Deserialize, Serialize};

use crate::{Message, OsPath, Tokens};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Files {
    /// In order of path.
    pub files: Vec<ListedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ListedFile {
    pub path: String,
    /// How many of its lines have the origin `agent`.
    pub agent_lines: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MessagesQuery {
    pub cwd: OsPath,
    /// The session, or one of its steps.
    pub id: String,
    /// How many messages to pass over.
    #[serde(default)]
    pub from: u32,
    /// The most messages to return; 0 for all.
    #[serde(default)]
    pub limit: u32,
    /// Leave the text of calls and results empty, which is most of a conversation.
    #[serde(default)]
    pub brief: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Messages {
    pub agent: String,
    pub session: String,
    /// In the order of `transcript`.
    pub messages: Vec<Message>,
    /// How many the whole conversation has.
    pub total: u64,
    /// Of the whole conversation.
    pub tokens: Vec<Tokens>,
}
