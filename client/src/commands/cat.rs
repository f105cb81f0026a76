//! `rgt cat`: any object of the store. A blob is its bytes, and other kinds are their fields.

use regent_protocol::Object;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, ask, reading};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt cat b4276dc3")]
pub struct Args {
    /// An object's id or a prefix of it
    hash: String,
    /// Give a file's bytes as they were, with no secrets masked
    #[arg(long)]
    exact: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let answer = ask("cat", &reading(args.hash, args.exact)?)?;
    if context.json {
        return context.terminal.print_json(answer.json()?);
    }
    let object: Object = answer.result()?;
    if object.masked {
        context.terminal.warn("secrets are masked in this; --exact gives its bytes as they were");
    }
    context.terminal.print_bytes(&bytes(object))
}

pub(super) fn bytes(object: Object) -> Vec<u8> {
    let fields = |content: &Value| format!("{content:#}\n").into_bytes();
    match object.content {
        content if object.kind != "blob" => fields(&content),
        Value::String(text) => text.into_bytes(),
        content => Vec::deserialize(&content).unwrap_or_else(|_| fields(&content)),
    }
}
