//! `gc_daily`: the daemon runs `gc` by itself. A file's time tells when a project last had its turn.

use std::path::Path;
use std::time::Duration;

use regent_protocol::Failure;
use uuid::Uuid;

use crate::record::{Intake, Registry};
use crate::store::At;

const DAY: Duration = Duration::from_secs(86_400);

/// Returns whether anything was removed.
pub fn collect_due(intake: &Intake) -> bool {
    let registry = &intake.registry;
    let config = registry.services.config.get();
    if !(config.gc_daily && config.policy().is_set()) {
        return false;
    }
    let mut removed = false;
    for (project, folder) in registry.stores() {
        let stamp = folder.join("collected");
        let age = stamp.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_none_or(|age| age > DAY) {
            intake.drain();
            match collect(registry, project, &stamp) {
                Ok(any) => removed |= any,
                Err(error) => tracing::error!(%project, %error, "the daily gc failed"),
            }
        }
    }
    removed
}

fn collect(registry: &Registry, project: Uuid, stamp: &Path) -> Result<bool, Failure> {
    // Without any of its folders, a project's branches cannot be looked at.
    let Some(checkout) = registry.open(project)? else {
        return Ok(false);
    };
    let collected = super::gc(registry, &checkout, false)?;
    let (sessions, outside_steps) = (collected.expired.len(), collected.outside_steps);
    tracing::info!(%project, sessions, outside_steps, bytes = collected.bytes_after, "the daily gc ran");
    std::fs::write(stamp, format!("{}\n", jiff::Timestamp::now())).at(stamp)?;
    Ok(sessions > 0 || outside_steps > 0)
}
