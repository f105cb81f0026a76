//! Goes through what a fetch has brought: only the refs that moved, and in those only the records that changed.

use std::collections::BTreeMap;

use regent_protocol::{self as wire, Pulled, PulledFrom, SharedRemote};
use serde::{Deserialize, Serialize};

use super::intake::Intake;
use super::repository::{Exchange, RECORD, RETRACTED, is_plain};
use super::terms::Terms;
use super::{Answer, skipped};
use crate::record::{Checkout, Registry};

const MAX_CLONES: usize = 10_000;

/// The refs as they were when they were last gone through. Another version of regent may read more of their records.
#[derive(Default, Serialize, Deserialize)]
struct Seen {
    version: String,
    tips: BTreeMap<String, String>,
}

/// `outdate` is called when texts have left the store.
pub fn pull(registry: &Registry, checkout: &Checkout, remote: &SharedRemote, outdate: &dyn Fn()) -> Answer<Pulled> {
    let project = &checkout.project;
    let _alone = project.upkeep.lock();
    let mut terms = Terms::load(&project.folder)?;
    terms.remote(remote)?.pulled = true;
    terms.save(&project.folder)?;

    let (mut exchange, note) = (Exchange::open(checkout)?, format!("pulled-{}.json", remote.key));
    let seen = exchange.note::<Seen>(&note).filter(|seen| seen.version == wire::VERSION).unwrap_or_default();
    let (tips, mut intake, mut left_out) = (exchange.tips(&remote.key)?, Intake::new(registry, checkout)?, Vec::new());
    for (at, (source, commit)) in tips.iter().enumerate().filter(|(_, (source, id))| seen.tips.get(*source) != Some(id))
    {
        let files = match () {
            () if at >= MAX_CLONES => Err(format!("the remote has more than {MAX_CLONES} clones' refs")),
            () if !is_plain(source) || source == super::bundle::SOURCE => Err("it is no clone's ref".into()),
            () => exchange.files(commit),
        };
        let Ok(files) = files.map_err(|reason| left_out.push(skipped(format!("refs/regent/{source}"), reason))) else {
            continue;
        };
        let mut receipts = intake.receipts(source)?;
        for (file, entry) in &files {
            let mut skip = |reason: &str| left_out.push(skipped(format!("refs/regent/{source}:{file:.100}"), reason));
            match (file.strip_suffix(RECORD), file.strip_suffix(RETRACTED)) {
                (Some(name), _) if files.contains_key(&format!("{name}{RETRACTED}")) => {}
                (Some(name), _) => match receipts.remove(name) {
                    Some(receipt) if receipt.digest == entry.id => {}
                    receipt => match exchange.record(name, entry) {
                        Ok(record) => intake.take(source, entry.id.clone(), record, receipt)?,
                        Err(reason) => skip(&reason),
                    },
                },
                (_, Some(name)) => receipts.remove(name).into_iter().for_each(|receipt| intake.retract(receipt)),
                _ => skip("it is not a record"),
            }
        }
    }
    let taken = intake.finish(outdate)?;
    if taken.has_removed {
        exchange.prune()?;
    }
    let mut sharers: BTreeMap<&str, u64> = BTreeMap::new();
    for sharer in taken.sessions.iter().filter_map(|(session, _)| session.shared.as_ref()) {
        *sharers.entry(&sharer.name).or_default() += 1;
    }
    let clones = tips.len() as u64;
    exchange.keep_note(&note, &Seen { version: wire::VERSION.into(), tips })?;
    Ok(Pulled {
        clones,
        sessions: taken.sessions.len() as u64,
        sharers: sharers.into_iter().map(|(name, sessions)| PulledFrom { name: name.into(), sessions }).collect(),
        retracted: taken.retracted,
        lines: taken.lines,
        skipped: left_out,
    })
}
