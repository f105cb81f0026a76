//! The methods that change a store on request, from the ids in the request to the caches that they outdate.

use std::sync::Arc;
use std::time::Duration;

use regent_protocol::*;

use super::methods::Core;
use crate::exchange::{backup, share};
use crate::maintain::{self, Target};

/// How often the daemon looks whether a daily `gc` is due.
const HOUR: Duration = Duration::from_secs(3600);

impl Core {
    /// Drops the answers that the daemon has kept, and has subscribers drop theirs.
    pub(super) fn outdate(&self) {
        self.caches.clear();
        // Sending fails only when nobody is listening.
        drop(self.intake.registry.services.notices.send(regent_protocol::Notice::Missed));
    }

    pub(super) fn erase(&self, request: &Erase) -> Result<Erased, Failure> {
        let place = if let EraseTarget::File(path) = &request.target { path } else { &request.cwd };
        let query = self.query(&place.0)?;
        let target = match &request.target {
            EraseTarget::Text(text) => Target::text(text)?,
            EraseTarget::File(_) => Target::File(query.path().clone()),
            // It can come to mean another session between a preview and the erasure, which nothing undoes.
            EraseTarget::Session(id) if id == "@" => {
                let cure = format!("give the session's id; @ is now {}", query.session(id)?.id);
                return Err(FailureKind::Refused.because("erasing is for good, and @ moves as agents work", cure));
            }
            EraseTarget::Session(id) => Target::Session(query.session(id)?),
        };
        let erased = maintain::erase(&self.intake, query.checkout(), target, request.dry_run);
        self.outdate();
        erased.map(|erased| Erased { pushed: erased.texts > 0 && share::has_pushed(query.checkout()), ..erased })
    }

    pub(super) fn gc(&self, request: &Collect) -> Result<Collected, Failure> {
        let collected = maintain::gc(&self.intake.registry, self.query(&request.cwd.0)?.checkout(), request.dry_run);
        self.outdate();
        collected
    }

    pub(super) fn forget(&self, request: &Forget) -> Result<ProjectSummary, Failure> {
        self.intake.drain();
        let forgotten = self.intake.registry.forget(&request.project);
        self.outdate();
        forgotten
    }

    pub(super) fn restore_backup(&self, BackupFile { cwd, file }: &BackupFile) -> Result<RestoredBackup, Failure> {
        self.intake.drain();
        let restored = backup::restore(&self.intake.registry, &cwd.0, &cwd.0.join(&file.0));
        self.outdate();
        restored
    }

    pub(super) fn pin(&self, request: &Pin) -> Result<Pins, Failure> {
        let query = self.query(&request.cwd.0)?;
        let sessions = request.sessions.iter().map(|id| query.session(id)).collect::<Result<Vec<_>, _>>()?;
        match request.remove {
            _ if sessions.is_empty() => {}
            true => maintain::unpin(query.checkout(), sessions)?,
            false => maintain::pin(query.checkout(), sessions)?,
        }
        Ok(maintain::pins(query.checkout())?)
    }
}

pub async fn collect_daily(core: Arc<Core>) {
    let services = core.intake.registry.services.clone();
    let mut changes = services.config.changes();
    loop {
        let core = core.clone();
        let collect = move || maintain::collect_due(&core.intake).then(|| core.outdate());
        if tokio::task::spawn_blocking(collect).await.is_err() {
            tracing::error!("the daily gc was cut short");
        }
        // With nothing to do daily, the daemon keeps no timer.
        while !services.config.get().gc_daily && changes.changed().await.is_ok() {}
        tokio::time::sleep(HOUR).await;
    }
}
