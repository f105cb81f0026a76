//! One subscriber's notices: those of every workspace, or of one, which is then kept watched.

use std::path::PathBuf;
use std::sync::Arc;

use jsonrpsee::SubscriptionSink;
use jsonrpsee::core::SubscriptionResult;
use regent_protocol::{Failure, Notice, OsPath};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::methods::Core;

pub struct Subscription {
    notices: Receiver<Notice>,
    /// For as long as this is held, the workspace is not released as idle.
    root: Option<Arc<PathBuf>>,
}

impl Subscription {
    pub fn open(core: &Core, cwd: Option<OsPath>) -> Result<Self, Failure> {
        let services = &core.intake.registry.services;
        let mut root = None;
        if let Some(cwd) = cwd {
            let asked = core.query(&cwd.0)?;
            root = Some(services.follow(&asked.checkout().root));
            asked.catch_up()?;
        }
        Ok(Self { notices: services.notices.subscribe(), root })
    }

    pub async fn serve(mut self, sink: SubscriptionSink) -> SubscriptionResult {
        loop {
            let notice = tokio::select! {
                () = sink.closed() => return Ok(()),
                notice = self.notices.recv() => match notice {
                    Ok(notice) => notice,
                    // A subscriber that cannot keep up holds up nobody.
                    Err(RecvError::Lagged(_)) => Notice::Missed,
                    Err(RecvError::Closed) => return Ok(()),
                },
            };
            if self.root.as_ref().zip(notice.root()).is_none_or(|(own, root)| own.to_string_lossy() == root) {
                sink.send(serde_json::value::to_raw_value(&notice)?).await?;
            }
        }
    }
}
