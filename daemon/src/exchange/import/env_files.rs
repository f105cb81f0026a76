//! Learns the values in the `.env` files that a past session read or wrote, before its rows are masked.

use std::path::Path;

use bstr::ByteSlice;

use super::writings::unnumbered;
use crate::agents::{Agent, Body, Place};
use crate::attribution::Intent;
use crate::record::Secrets;

#[derive(Default)]
pub struct EnvFiles {
    /// The ids of the calls that read one, until their results come. The file may be gone, or on another machine.
    reading: Vec<String>,
}

impl EnvFiles {
    pub fn learn(&mut self, secrets: &mut Secrets, agent: &dyn Agent, rows: &[u8], root: &Path) {
        for row in rows.lines() {
            if !row.contains_str(".env") && !self.reading.iter().any(|id| row.contains_str(id)) {
                continue;
            }
            for message in agent.messages(row).into_iter().flatten() {
                let body = if let Body::Aside { body, .. } = message.body { *body } else { message.body };
                match body {
                    Body::Call(call) => {
                        let cwd = message.cwd.as_deref().unwrap_or(root);
                        let intent = agent.intent(&call.tool, &call.arguments, Place { cwd, home: None });
                        let named = Secrets::files_of(&intent, cwd, root);
                        if !named.is_empty() || matches!(intent, Intent::Files(_)) {
                            secrets.follow(root, &[], Some((&intent, cwd)));
                        }
                        // The output of `source .env && make` is not the file.
                        self.reading.extend((!named.is_empty() && !intent.can_write()).then_some(call.id));
                    }
                    Body::Result { call, text, .. } if self.reading.contains(&call) && !text.is_empty() => {
                        self.reading.retain(|id| *id != call);
                        secrets.learn(
                            &text.lines().flat_map(|line| [unnumbered(line).trim_start(), "\n"]).collect::<String>(),
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}
