//! `rgt fsck`: checks every record, link and index row of this project's store.

use indicatif::DecimalBytes;
use regent_protocol::{Fsck, Part};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::term::theme::{BAD, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::{count, facts};

const MOST_LISTED: usize = 20;

pub fn run(context: &Context) -> Result<()> {
    let fsck: Fsck = context.tell(&ask("fsck", &here()?)?, render)?;
    if fsck.sound {
        return Ok(());
    }
    let has = |part| fsck.problems.iter().any(|problem| problem.part == part);
    let cure = match () {
        () if has(Part::Packs) || has(Part::Links) => {
            format!(
                "run `rgt daemon stop` and restore {} from a backup; what is not named above can be read",
                fsck.store
            )
        }
        () if has(Part::Index) => "`rgt reindex` makes the index again; nothing is lost".to_owned(),
        () => "events wait in the journal, and are recorded once the cause is removed".to_owned(),
    };
    Err(Error::new(format!("the store has {}", count(fsck.problems.len() as u64 + fsck.unlisted, "problem")), cure))
}

fn render(page: &mut Page, fsck: &Fsck) {
    let mut totals =
        vec![count(fsck.packs, "pack"), count(fsck.records, "record"), DecimalBytes(fsck.bytes).to_string()];
    totals.extend((fsck.tombstones > 0).then(|| format!("{} erased or expired", count(fsck.tombstones, "blob"))));
    page.whole_block("Checked", [facts(totals.iter().map(|total| Line::new(PLAIN, total)))]);
    for (part, label) in
        [(Part::Packs, "Packs"), (Part::Links, "Links"), (Part::Index, "Index"), (Part::Recorder, "Recorder")]
    {
        let problems: Vec<_> = fsck.problems.iter().filter(|problem| problem.part == part).collect();
        let more = problems.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
        let more = more.map(|more| Line::new(FAINT, format!("… {more} more (--json lists them)")));
        let listed = problems.iter().take(MOST_LISTED).map(|problem| Line::new(BAD, &problem.detail));
        page.whole_block(label, listed.chain(more));
    }
    if fsck.sound {
        page.whole_block(
            "Result",
            [Line::new(GOOD, "sound").plain(": every checksum, hash, link and index row holds")],
        );
    }
}
